"""Fit the mixed model's clock to the noisy histograms of waits and hours."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
from scipy.optimize import least_squares
from scipy.special import ndtr, ndtri

from geomob.calibration.timing import AIRLINER_KMH
from geomob.compiled import Floats
from geomob.digits import significant
from geomob.models.mixed import MixedEPR
from geomob.models.mixed.tempo import Tempo
from geomob.publishing.denoising import cumulative_shares
from geomob.publishing.noise import Noisy
from geomob.publishing.statistics import Bins
from geomob.records.calendar import HOURS_A_WEEK

_TRAITS = ndtri((np.arange(15) + 0.5) / 15)
# Where the fit starts, and how far it may go. The hours are fitted as logarithms.
_FITTED, _HOURS = ("beta", "tau_hours", "rate_spread", "min_wait_hours"), [1, 3]
_USUAL, _WIDTHS = np.array([-0.2, np.log(100), 0.7, np.log(0.05)]), np.array([0.5, 2.5, 0.5, 1.5])
_BOUNDS = [-0.95, np.log(0.1), 0.05, np.log(1 / 60)], [2, np.log(1e4), 2, np.log(24)]
_LEAST_ERROR = 0.01


def share_noise(noisy: Noisy) -> float:
    """Return roughly how far noise moves a histogram's cumulative shares."""
    return noisy.noise * np.sqrt(len(noisy.counts)) / 2 / max(noisy.counts.sum(), 1)


def with_clock(model: MixedEPR, noisy: Mapping[str, Noisy], bins: Bins, waits: float) -> MixedEPR:
    """Set the waits, how people's rates differ, and the week's rhythm.

    ``waits`` is how many a typical person has.
    """
    names = "wait_hours", "mean_wait_hours"
    wanted = [cumulative_shares(noisy[name].counts) for name in names]
    errors = [np.hypot(share_noise(noisy[name]), _LEAST_ERROR) for name in names]
    rhythm = np.outer(_relative(noisy["weekday"]), _relative(noisy["hour"]).repeat(2))
    model = replace(model, rhythm=tuple(rhythm.ravel().round(2).tolist()))
    limits = (
        _busy(model, bins.limits[names[0]]),
        _busy(model, waits * bins.limits[names[1]]) / waits,
    )

    def misfit(point: Floats) -> Floats:
        beta, log_tau, spread, log_least = point
        hours = np.exp(np.linspace(log_least, np.log(1e6), 300))
        chances = hours**-beta * np.exp((hours[0] - hours) / np.exp(log_tau))
        chances /= chances.sum()
        own_waits = np.log(limits[0])[:, None] - spread * _TRAITS
        # People's means differ by luck too, and the more so the fewer waits they have.
        mean = chances @ hours
        luck = np.log1p((chances @ hours**2 / mean**2 - 1) / waits)
        found = (
            np.interp(own_waits, np.log(hours), chances.cumsum() - chances / 2).mean(axis=1),
            ndtr((np.log(limits[1] / mean) + luck / 2) / np.sqrt(spread**2 + luck)),
        )
        gaps = [(a - b) / error for a, b, error in zip(found, wanted, errors, strict=True)]
        return np.concatenate([*gaps, (point - _USUAL) / _WIDTHS])

    best = least_squares(misfit, _USUAL, bounds=_BOUNDS)
    reach = 1.96 * np.sqrt(np.diag(np.linalg.inv(best.jac.T @ best.jac)))
    values = np.clip([best.x, best.x - reach, best.x + reach], *_BOUNDS)
    values[:, _HOURS] = np.exp(values[:, _HOURS])
    found = {
        name: [significant(value, 3) for value in own]
        for name, own in zip(_FITTED, values.T, strict=True)
    }
    return replace(
        model,
        **{name: own[0] for name, own in found.items()},  # type: ignore[arg-type]
        top_kmh=AIRLINER_KMH,
        intervals={name: own[1:] for name, own in found.items()},
    )


def _busy(model: MixedEPR, hours: Floats) -> Floats:
    """Return the busy time in so many hours after a typical visit, in which the model waits."""
    began = np.arange(0.5, HOURS_A_WEEK, dtype=float)[:, None]
    return np.average(Tempo.of(model).busy(began, began + hours), axis=0, weights=model.rhythm)


def _relative(noisy: Noisy) -> Floats:
    """Return rates around 1, which stay near it unless they vary by more than the noise."""
    counts, mean = noisy.counts, max(noisy.counts.mean(), 1)
    trust = max(1 - noisy.noise**2 / max(counts.var(), 1e-9), 0)
    rates = (1 + trust * (counts - counts.mean()) / mean).clip(0.1)
    return rates / rates.mean()
