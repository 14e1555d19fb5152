from .contour.matching import match_region as match_region
from .contour.model import RegionModel as RegionModel
from .contour.tracking import iter_tracking as iter_tracking
from .contour.tracking import track_object as track_object
from .numerics.checks import InputError as InputError
from .numerics.clip import Clip as Clip
from .numerics.metrics import adjusted_rand_index as adjusted_rand_index
from .numerics.metrics import iou as iou
