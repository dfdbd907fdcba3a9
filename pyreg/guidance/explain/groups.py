"""What the coefficients and variances of a mixed model mean."""

from pyreg.fit.structures.groups import HasRandomEffects


def group_notes(fit: object) -> list[str]:
    if not isinstance(fit, HasRandomEffects):
        return []
    counts = ", ".join(f"{count:,} levels of {name}" for name, count in fit.group_counts.items())
    notes = [f"The equation is that of a typical group, whose random effects are zero; the fit has {counts}."]
    scale = "" if fit.family_name is None else ", on the latent scale"
    for name, share in (fit.variance_shares() or {}).items():
        notes.append(
            f"Differences between levels of {name} make up {share:.0%} of the variance that the predictors leave"
            f"{scale} (an intraclass correlation of {share:.2f})."
        )
    return notes
