#!/usr/bin/env python3
"""Writes a job file of video requests, each a device, a connection and a clip to transcode with ffmpeg.

No request states its work: Weft learns it from the metadata. Run the file twice and compare mean_response.
"""

import argparse
import json
import random
import subprocess
from pathlib import Path
from typing import Any, NamedTuple


class Clip(NamedTuple):
    pattern: str
    size: str
    seconds: float
    encoder: str


class Device(NamedTuple):
    height: int
    framerate: int
    encoder: str
    kilobits: int


CLIPS = {
    "bars": Clip("smptebars", "320x180", 1, "mpeg4"),
    "card": Clip("testsrc", "640x360", 2, "libx264"),
    "dial": Clip("testsrc2", "640x360", 4, "mpeg4"),
    "wide": Clip("testsrc2", "1280x720", 4, "libx264"),
}
DEVICES = {
    "watch": Device(144, 12, "mpeg4", 200),
    "phone": Device(360, 24, "libx264", 1000),
    "kiosk": Device(480, 24, "mpeg4", 2000),
    "television": Device(720, 30, "libx264", 5000),
}
CONNECTION_KILOBITS = {"edge": 150, "3g": 800, "wifi": 8000}
FFMPEG = ["ffmpeg", "-nostdin", "-loglevel", "error", "-y"]


def make_clip(clip: Clip, path: Path) -> None:
    if path.exists():
        return
    draft = path.with_suffix(".draft.mkv")
    source = f"{clip.pattern}=size={clip.size}:rate=30:duration={clip.seconds}"
    speed = ["-preset", "ultrafast"] if clip.encoder == "libx264" else []
    subprocess.run([*FFMPEG, "-f", "lavfi", "-i", source, "-c:v", clip.encoder, *speed, "-pix_fmt", "yuv420p",
                    str(draft)], check=True)
    draft.rename(path)


def probe(path: Path) -> dict[str, Any]:
    entries = "stream=codec_name,width,height:format=duration,bit_rate"
    found = json.loads(subprocess.check_output(
        ["ffprobe", "-loglevel", "error", "-show_entries", entries, "-of", "json", str(path)]))
    return {**found["streams"][0], **{key: float(value) for key, value in found["format"].items()}}


def request(name: str, source: Path, properties: dict[str, Any], device: str,
            connection: str) -> dict[str, Any]:
    profile = DEVICES[device]
    height = min(profile.height, properties["height"])
    kilobits = min(profile.kilobits, CONNECTION_KILOBITS[connection])
    rate = f"{kilobits}k"
    command = [*FFMPEG, "-threads", "1", "-i", str(source), "-vf", f"scale=-2:{height}",
               "-r", str(profile.framerate), "-c:v", profile.encoder, "-b:v", rate, "-maxrate", rate,
               "-bufsize", rate, "-threads", "1", str(source.parent.parent / "out" / f"{name}.mkv")]
    meta = {**properties, "device": device, "connection": connection, "out_codec": profile.encoder,
            "out_height": height, "out_framerate": profile.framerate, "out_kilobits": kilobits}
    return {"name": name, "tasks": [{"name": "transcode", "command": command, "meta": meta}]}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="gets clips/, out/ and requests.json")
    parser.add_argument("--requests", type=int, default=40)
    parser.add_argument("--seed", type=int, default=1, help="another seed gives other requests")
    options = parser.parse_args()

    folder = options.folder.resolve()
    for part in ("clips", "out"):
        (folder / part).mkdir(parents=True, exist_ok=True)
    sources = {}
    for name, clip in CLIPS.items():
        path = folder / "clips" / f"{name}.mkv"
        make_clip(clip, path)
        sources[path] = probe(path)

    chance = random.Random(options.seed)
    jobs = []
    for number in range(1, options.requests + 1):
        source = chance.choice(list(sources))
        device, connection = chance.choice(list(DEVICES)), chance.choice(list(CONNECTION_KILOBITS))
        name = f"{number:03}-{source.stem}-{device}-{connection}"
        jobs.append(request(name, source, sources[source], device, connection))
    (folder / "requests.json").write_text(json.dumps({"jobs": jobs}, indent=1))
    print(folder / "requests.json")


if __name__ == "__main__":
    main()
