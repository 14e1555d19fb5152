"""SAM 2.1 (Ravi et al., 2024) as a guide. Only this module imports PyTorch, and only when used."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from importlib.util import find_spec
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from mtlab.contour.channels import ChannelScale
from mtlab.contour.following import Detection
from mtlab.contour.masks import box_around, grown
from mtlab.numerics.checks import check_whole
from mtlab.numerics.errors import InputError
from mtlab.numerics.images import channel_mean, resize

_FILES = ["config.json", "model.safetensors"]
_MEAN, _DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)  # of the colours it was trained on


@dataclass(frozen=True, kw_only=True)
class Sam2Guide:
    """``guide="sam2"``, with its settings. It needs the extra ``sam``.

    Parameters
    ----------
    weights : str or path
        A folder that holds config.json and model.safetensors, or a name on the Hugging Face hub.
    every : int
        Frames from one look to the next. Raising it saves time and misses more.
    size : int
        The side of the square picture that the network sees: a multiple of 32, up to 1024.
    zoom : bool
        Show it only the objects' surroundings, which it then sees in more detail.
    """

    weights: str | PathLike[str] = "facebook/sam2.1-hiera-tiny"
    every: int = 7
    size: int = 512
    zoom: bool = True

    def __post_init__(self) -> None:
        if check_whole(self.size, "the guide's size", 128, 1024) % 32:
            raise InputError(f"the guide's size must be a multiple of 32, not {self.size}")
        if not self.installed():
            raise InputError(
                "SAM 2 needs PyTorch and transformers, the extra `sam`: "
                'in the mtlab folder, run `pip install ".[sam]"`'
            )

    @staticmethod
    def installed() -> bool:
        """Whether the extra is installed. This imports nothing."""
        return all(find_spec(name) for name in ("torch", "transformers"))

    @cached_property
    def weights_hash(self) -> str:
        """The SHA-256 of model.safetensors."""
        with (self._folder / _FILES[1]).open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()

    def watch(
        self, frame: np.ndarray, labels: np.ndarray
    ) -> Callable[[np.ndarray], dict[int, Detection]]:
        """See `Guide`."""
        run = _Run(_load(self._folder, self.size), frame, self.zoom)
        run.aim(labels != 0)
        for label in np.unique(labels[labels != 0]).tolist():
            cover = resize((labels[run.view] == label).astype(np.float32), (self.size, self.size))
            run.mark(label, mask=(cover >= cover.max() / 2)[None, None].astype(np.float32))
        run.predict(frame)
        return run.look

    def outline(self, image: np.ndarray, point: np.ndarray) -> np.ndarray:
        """The mask of the object at ``point``, which is x and y."""
        run = _Run(_load(self._folder, self.size), image, zoom=False)
        place = (point + 0.5) * self.size / image.shape[1::-1] - 0.5
        run.mark(1, point=place.astype(np.float32).reshape(1, 1, 1, 2))
        return run.predict(image)[1].mask

    @cached_property
    def _folder(self) -> Path:
        from huggingface_hub import snapshot_download

        folder = Path(self.weights).expanduser()
        if not folder.is_dir() and isinstance(self.weights, str):
            try:
                folder = Path(snapshot_download(self.weights, allow_patterns=_FILES))
            except (OSError, ValueError) as error:
                raise InputError(
                    f"{self.weights} is not a folder, and the model hub did not give it "
                    f"({type(error).__name__}): name a folder that holds {' and '.join(_FILES)}"
                ) from error
        for name in _FILES:
            if not (folder / name).is_file():
                raise InputError(f"the weights in {folder} lack {name}")
        return folder


class _Run:
    """The network's memory of some objects, over the frames that it has been shown."""

    def __init__(self, model: Any, first: np.ndarray, zoom: bool) -> None:
        import torch
        from transformers import Sam2VideoInferenceSession

        self._model, self._zoom, self._count = model, zoom, 0
        self.view = self._whole = np.s_[0 : first.shape[0], 0 : first.shape[1]]
        self._scale = ChannelScale.fit(first, np.ones(first.shape[:2], bool))
        self._session = Sam2VideoInferenceSession(dtype=torch.float32)

    def mark(
        self, label: int, mask: np.ndarray | None = None, point: np.ndarray | None = None
    ) -> None:
        """Give an object of the first frame, in the network's pixels."""
        import torch

        index = self._session.obj_id_to_idx(label)
        self._session.obj_with_new_inputs.append(label)
        if mask is not None:
            self._session.add_mask_inputs(index, 0, torch.from_numpy(mask))
        if point is not None:
            inside = torch.ones((1, 1, 1), dtype=torch.int32)
            inputs = {"point_coords": torch.from_numpy(point), "point_labels": inside}
            self._session.add_point_inputs(index, 0, inputs)

    def aim(self, mask: np.ndarray) -> None:
        """Choose the part of the next frame to look at: ``mask``, and room for it to move."""
        self.view = self._whole
        if self._zoom and mask.any():
            longest = max(mask[box_around(mask)].shape)
            self.view = box_around(mask, round(max(0.35 * longest, 0.12 * max(mask.shape))))

    def look(self, frame: np.ndarray) -> dict[int, Detection]:
        """Find the objects in the next frame: in all of it, if one has slipped from the view."""
        self._count += 1
        found, covered = self.predict(frame), np.zeros(frame.shape[:2], bool)
        beyond = np.ones_like(covered)
        beyond[self.view] = False
        rim = grown(beyond, 2)[self.view]
        if beyond.any() and any(
            not each.mask.any() or each.mask[rim].any() for each in found.values()
        ):
            self.view = self._whole
            self._session.cache.clear_all()
            found = self.predict(frame)
        covered[self.view] = np.any([each.mask for each in found.values()], axis=0)
        self.aim(covered & all(each.mask.any() for each in found.values()))
        return found

    def predict(self, frame: np.ndarray) -> dict[int, Detection]:
        """Run the network on the view of the present frame."""
        import torch

        size, session = self._model.config.image_size, self._session
        part = frame[self.view]
        picture = resize(self._colours(part), (size, size))
        pixels = torch.from_numpy(((picture - _MEAN) / _DEVIATION).transpose(2, 0, 1))
        output = self._model(session, frame_idx=self._count, frame=pixels.contiguous())
        # The session would keep every frame and output, though it reads only the latest few.
        session.processed_frames.clear()
        stale = self._count - self._model.config.max_object_pointers_in_encoder
        for outputs in session.output_dict_per_obj.values():
            outputs["non_cond_frame_outputs"].pop(stale, None)
        found = {}
        for label, logits in zip(output.object_ids, output.pred_masks[:, 0].numpy(), strict=True):
            # The IoU to expect if each pixel is inside with the odds that the network gives it.
            odds, inside = 1 / (1 + np.exp(-logits.clip(-20, 20))), logits > 0
            confidence = odds[inside].sum() / (inside.sum() + odds[~inside].sum())
            found[label] = Detection(resize(logits, part.shape) > 0, confidence, self.view, logits)
        return found

    def _colours(self, frame: np.ndarray) -> np.ndarray:
        """Red, green and blue from 0 to 1. Other than three channels are shown as their mean."""
        if frame.dtype == np.uint8 and frame.shape[2:] == (3,):
            return frame / np.float32(255)
        picture = self._scale.apply(frame).clip(0, 1)
        return picture if picture.shape[2] == 3 else np.dstack([channel_mean(picture)] * 3)


@lru_cache(maxsize=1)
def _load(folder: Path, size: int) -> Any:
    from transformers import Sam2VideoConfig, Sam2VideoModel

    config = Sam2VideoConfig.from_pretrained(folder)
    config.image_size = config.prompt_encoder_config.image_size = size
    config.vision_config.backbone_config.image_size = [size, size]
    config.vision_config.backbone_feature_sizes = [[size // step] * 2 for step in (4, 8, 16)]
    config.memory_attention_rope_feat_sizes = [size // 16] * 2
    return Sam2VideoModel.from_pretrained(folder, config=config, use_safetensors=True).eval()
