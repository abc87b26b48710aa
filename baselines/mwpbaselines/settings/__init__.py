"""The declaration of every setting that the baselines have. Planning reads it, without torch.

A default here is the published value. Presets change it in `conf/preset/`, and a backbone's or a
method's config under `when`.
"""
