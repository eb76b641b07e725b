"""Installs a Python from conda channels. It runs as a process of its own, so that Ctrl-C can end it at once."""

import asyncio
import json
import os
import sys
from pathlib import Path

import rattler

from tf2migrate.verify.reference.channels import channels

_SECONDS_OF_SILENCE = 120


async def _install(version: str, prefix: Path, downloads: Path) -> None:
    chosen, config = channels(), rattler.Config.load_from_default_locations("tf2migrate")
    trust, proxies, alias = map(chosen.settings.get, ("ssl_verify", "proxy_servers", "channel_alias"))
    if trust is False:
        config.set("tls-no-verify", "true")
    elif isinstance(trust, str) and os.path.isfile(trust):
        os.environ["SSL_CERT_FILE"] = trust
    for scheme, address in (proxies or {}).items():
        if scheme in ("http", "https"):
            config.set(f"proxy-config.{scheme}", json.dumps(address))
    naming = rattler.ChannelConfig(alias.rstrip("/") + "/") if alias else config.channel_config
    sources = [rattler.Channel(name, naming) for name in chosen.addresses(config.default_channels)]
    print("from", ", ".join(source.base_url for source in sources), flush=True)
    client = rattler.Client.from_config(config, timeout=_SECONDS_OF_SILENCE)
    records = await rattler.solve(
        sources,
        [f"python={version}", "pip", "setuptools", "wheel"],
        gateway=rattler.Gateway.from_config(config, downloads / "channels", client),
        virtual_packages=rattler.VirtualPackage.detect(),
        channel_priority=rattler.ChannelPriority.Disabled,
    )
    await rattler.install(records, prefix, downloads / "packages", client=client, show_progress=False)


if __name__ == "__main__":
    status = 0
    try:
        asyncio.run(_install(sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3])))
    except Exception as error:  # rattler's errors have no common base
        print(error, file=sys.stderr, flush=True)
        status = 1
    os._exit(status)  # rattler's threads now and then crash an interpreter that is shutting down
