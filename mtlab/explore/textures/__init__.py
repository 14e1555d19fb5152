"""The explorers of the first paper: motion textures."""
