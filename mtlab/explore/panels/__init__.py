"""The pictures in an explorer's panels, as RGB arrays."""
