"""The progress bar of long jobs."""

from mtlab.io.files import progress_bar as progress_bar
