"""Where the user gets conda packages from: conda's and mamba's settings, on top of rattler's own."""

import os
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from tf2migrate.verify.interpreter import NotRun

_DEFAULT = "conda-forge"
_TRUTHS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


class Channels(NamedTuple):
    names: list[str]
    settings: dict[str, Any]  # by conda's keys

    def addresses(self, otherwise: list[str] | None) -> list[str]:
        """Names and URLs, first choice first. `otherwise` serves if conda's settings name no channel."""
        get = self.settings.get
        # Anaconda's own channels have licence terms, so `defaults` means conda-forge unless the user has defined it.
        groups = {
            "nodefaults": [],
            "defaults": get("default_channels") or [_DEFAULT],
            **get("custom_multichannels", {}),
        }
        found = []
        for name in (member for each in self.names or otherwise or [_DEFAULT] for member in groups.get(each, [each])):
            base, mirrors = get("custom_channels", {}).get(name), get("mirrored_channels", {}).get(name)
            found.append(os.path.expandvars(f"{base.rstrip('/')}/{name}" if base else mirrors[0] if mirrors else name))
        return list(dict.fromkeys(found))


def channels() -> Channels:
    settings: dict[str, Any] = {}
    names: list[str] = []
    for layer in (*map(_read, _files()), _from_environment()):
        names = [*map(str, layer.get("channels") or ()), *names]
        settings |= {key: value for key, value in layer.items() if value is not None}
    return Channels(names, settings)


def _files() -> list[Path]:
    """In conda's order: the later wins."""
    home, given = Path.home(), os.environ.get
    folders = ["/etc/conda", given("CONDA_ROOT"), given("MAMBA_ROOT_PREFIX")]
    folders += [str(Path(given("XDG_CONFIG_HOME") or home / ".config", "conda")), str(home / ".conda")]
    paths = [Path(folder, name) for folder in folders if folder for name in (".condarc", "condarc")]
    paths += [home / ".condarc", home / ".mambarc"]
    paths += [Path(prefix, ".condarc") for prefix in [given("CONDA_PREFIX")] if prefix]
    paths += [Path(path) for path in (given("CONDARC"), given("MAMBARC")) if path]
    return [path for path in paths if os.path.isfile(path)]


def _read(path: Path) -> dict[str, Any]:
    try:
        settings = yaml.safe_load(path.read_bytes()) or {}
    except yaml.YAMLError as error:
        raise NotRun(f"{path} can't be read as YAML: {error}") from None
    if not isinstance(settings, dict) or not isinstance(settings.get("channels") or [], list):
        raise NotRun(f"{path} is not a conda settings file, in which `channels` is a list")
    return settings


def _from_environment() -> dict[str, Any]:
    texts = {key: os.environ.get(f"CONDA_{key.upper()}") for key in ("channel_alias", "ssl_verify", "offline")}
    settings = {key: _TRUTHS.get(text.lower(), text) for key, text in texts.items() if text}
    return settings | {"channels": os.environ.get("CONDA_CHANNELS", "").replace(",", " ").split()}
