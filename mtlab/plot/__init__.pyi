from .pictures import LABEL_COLOURS as LABEL_COLOURS
from .pictures import as_rgb as as_rgb
from .pictures import motion_limit as motion_limit
from .pictures import motion_picture as motion_picture
from .pictures import overlay as overlay
