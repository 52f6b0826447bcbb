"""The short-time Fourier transform, pooled into bands of equal width or into mel bands."""

import torch
from torch import Tensor
from torch.nn import functional
from torchaudio.functional import melscale_fbanks, spectrogram

from emolet.errors import InputError
from emolet.frontends.base import Frontend, frequency_range

# The power of the smallest magnitude, 1e-6, which is also the floor of S.
_LEAST_POWER = 1e-12
_BINS_PER_NARROWEST_BAND = 2


class STFT(Frontend):
    """The root mean square of a Hann window's spectrum over each of `bands` bands of equal width.

    The window is centred on its frame. By default it lasts 25 ms, or two hops if that is longer, so
    that every sample counts.
    """

    window: Tensor
    pooling: Tensor

    def __init__(
        self,
        sample_rate: int = 16000,
        bands: int = 96,
        f_min: float = 60.0,
        f_max: float | None = None,
        hop: int = 160,
        *,
        window_ms: float | None = None,
    ) -> None:
        super().__init__(sample_rate, bands, hop)
        size = max(sample_rate // 40, 2 * hop) if window_ms is None else round(window_ms * sample_rate / 1000)
        if size < max(hop, 2):
            raise InputError(
                f"window_ms must cover the hop of {1000 * hop / sample_rate:g} ms, not {window_ms}"
            )
        f_min, f_max = frequency_range(sample_rate, f_min, f_max)
        bins = max(size, _BINS_PER_NARROWEST_BAND * sample_rate / self._narrowest_band(f_min, f_max))
        self.transform_size = 1 << (int(bins) - 1).bit_length()
        window, pooling = torch.hann_window(size), self._band_shapes(f_min, f_max)
        self.lead = (size - hop) // 2
        self.register_buffer("window", functional.pad(window / window.sum(), (0, self.transform_size - size)))
        self.register_buffer("pooling", pooling / pooling.sum(1, keepdim=True))

    def _bin_frequencies(self) -> Tensor:
        return torch.fft.rfftfreq(self.transform_size, 1 / self.sample_rate)

    def _narrowest_band(self, f_min: float, f_max: float) -> float:
        return (f_max - f_min) / self.bands

    def _band_shapes(self, f_min: float, f_max: float) -> Tensor:
        """`[F, bins]`: the share of each bin that lies in each band."""
        edges = torch.linspace(f_min, f_max, self.bands + 1)[:, None]
        return (
            ((edges - self._bin_frequencies()) * self.transform_size / self.sample_rate)
            .clamp(-0.5, 0.5)
            .diff(dim=0)
        )

    def frequencies(self) -> Tensor:
        return self.pooling @ self._bin_frequencies().to(self.pooling)

    def transform(self, wave: Tensor, lengths: Tensor | None) -> Tensor:
        size = self.transform_size
        padded = functional.pad(wave, (self.lead, size - 1 - self.lead))
        # Piece by piece, since a long recording's whole spectrum would be many times its map.
        pieces = [padded]
        if not torch.compiler.is_exporting():
            step = self.hop * max(1, (1 << 21) // (size * len(wave)))
            pieces = [padded[:, start : start + step + size - 1] for start in range(0, wave.shape[1], step)]
        powers = [
            self.pooling @ spectrogram(piece, 0, self.window, size, self.hop, size, 2.0, False, center=False)
            for piece in pieces
        ]
        return (torch.cat(powers, -1) + _LEAST_POWER).sqrt()[:, None]


class LogMel(STFT):
    """The natural logarithm of the root mean square spectrum under triangular mel filters."""

    compressed = True

    def _narrowest_band(self, f_min: float, f_max: float) -> float:
        return 2 * (700 + f_min) * (((700 + f_max) / (700 + f_min)) ** (1 / (self.bands + 1)) - 1)

    def _band_shapes(self, f_min: float, f_max: float) -> Tensor:
        return melscale_fbanks(
            self.transform_size // 2 + 1, f_min, f_max, self.bands, self.sample_rate
        ).T.contiguous()

    def transform(self, wave: Tensor, lengths: Tensor | None) -> Tensor:
        return super().transform(wave, lengths).log()
