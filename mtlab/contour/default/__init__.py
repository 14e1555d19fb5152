"""Our matcher and tracker: fern densities, optical flow and graph cuts."""
