from .marginal import Marginal as Marginal
from .model import Conditionals as Conditionals
from .model import MixedStateModel as MixedStateModel
from .motion import MotionSettings as MotionSettings
from .motion import motion_maps as motion_maps
from .motion import motion_settings as motion_settings
from .segment import Segmentation as Segmentation
from .segment import segment_textures as segment_textures
