from .numerics.checks import InputError as InputError
from .numerics.clip import Clip as Clip
from .numerics.metrics import adjusted_rand_index as adjusted_rand_index
from .numerics.metrics import iou as iou
