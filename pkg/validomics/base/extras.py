"""How to install an optional part of the package."""


def install_advice(extra: str) -> str:
    return f"run `pip install '.[{extra}]'` in the validomics checkout"
