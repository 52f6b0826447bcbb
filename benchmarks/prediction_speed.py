"""`whisper_fast` and `emolet predict`, against an earlier checkout and against nkululeko.

python -m benchmarks.prediction_speed EMODB SPEECH --against CHECKOUT --nkululeko ITS_PYTHON
"""

import argparse
import os
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import soundfile

from benchmarks.growth import WATCHER
from benchmarks.timing import compare, report
from emolet.audio.bandwidth import resample
from emolet.audio.decoding import read_audio
from emolet.corpora.builtin.emodb import EMOTIONS
from emolet.corpora.files import audio_files

HERE = Path(__file__).parents[1]
RATE = 16000
# Each checkout writes files of its own format. Training changes the weights, and hardly the work.
_WRITE_MODEL = """
import pathlib, sys
from benchmarks import command_speed
system = command_speed.Study.system
command_speed.Study.system = lambda study, _: system(study, sys.argv[1])
command_speed.write_untrained_model(pathlib.Path(sys.argv[2]))
"""
# The processor seconds of a model's front-end for each second of audio, once a line of input.
_ENCODE = """
import sys, time, soundfile, torch, emolet
frontend = emolet.load(sys.argv[1]).classifier.frontend
clips = [torch.tensor(soundfile.read(file, dtype="float32")[0])[None] for file in sys.argv[2:]]
for _ in sys.stdin:
    start = time.process_time()
    with torch.inference_mode():
        for clip in clips:
            frontend(clip)
    print((time.process_time() - start) * 16000 / sum(clip.numel() for clip in clips), flush=True)
"""
_STUDY = """
corpora: {mine: {manifest: labels.csv}}
systems: [whisper_fast]
protocols: [speaker]
folds: 5
seeds: 5
device: cpu
"""
_EXPERIMENT = """
[EXP]
root = ./
name = experiment
[DATA]
databases = ['mine']
mine = ./labels.csv
mine.type = csv
mine.absolute_path = True
mine.split_strategy = speaker_split
target = emotion
[FEATS]
type = ['os']
set = ComParE_2016
scale = standard
[MODEL]
type = svm
"""
_CALLS = {
    "predict, a timeline": "model.predict_file('mono.flac')",
    "predict --adapt": "model.predict_file('mono.flac', adapt=True)",
    "predict --channel each": "model.predict_file('stereo.flac', channel='each')",
}


def environment(checkout: Path) -> dict[str, str]:
    return os.environ | {"PYTHONPATH": f"{checkout / 'src'}{os.pathsep}{checkout}", "OMP_NUM_THREADS": "1"}


def watch(folder: Path, *command: object, checkout: Path = HERE) -> list[float]:
    """Seconds by the clock and of the processor, and megabytes at the peak."""
    program = [sys.executable, "-c", WATCHER, *map(str, command)]
    done = subprocess.run(
        program, cwd=folder, env=environment(checkout), capture_output=True, text=True, check=False
    )
    if done.returncode:
        raise SystemExit(done.stderr)
    return list(map(float, done.stdout.split()))


def emolet(folder: Path, *arguments: object, checkout: Path = HERE) -> list[float]:
    return watch(folder, sys.executable, "-m", "emolet", *arguments, checkout=checkout)


def untrained(folder: Path, system: str, checkout: Path) -> Path:
    path = folder / f"{system}-{checkout == HERE}.safetensors"
    if not path.exists():
        watch(folder, sys.executable, "-c", _WRITE_MODEL, system, path, checkout=checkout)
    return path


def joined(corpus: Path, seconds: int) -> np.ndarray:
    """Recordings from all over the corpus, end to end. A small corpus is repeated."""
    files, parts, missing = audio_files(corpus), [], seconds * RATE
    for number in np.random.default_rng(0).permutation(len(files)):
        parts.append(resample(*read_audio(files[number], "mix"), RATE))
        if (missing := missing - len(parts[-1])) <= 0:
            break
    return np.resize(np.concatenate(parts), seconds * RATE)


def encoders(folder: Path, emodb: Path, other: Path) -> None:
    """The processes take turns, so that a busy machine slows all alike."""
    clips = audio_files(emodb)[::27]
    processes = [
        subprocess.Popen(
            [sys.executable, "-c", _ENCODE, untrained(folder, system, checkout), *clips],
            cwd=folder,
            env=environment(checkout),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        for system, checkout in (("whisper", other), ("whisper", HERE), ("whisper_fast", HERE))
    ]

    def turn(process: subprocess.Popen[str]) -> float:
        assert process.stdin and process.stdout
        print(file=process.stdin, flush=True)
        return 1000 * float(process.stdout.readline())

    earlier, *ours = np.median([list(map(turn, processes)) for _ in range(6)][1:], 0)
    for process in processes:
        process.communicate()
    for name, taken in zip(("whisper", "whisper_fast"), ours, strict=True):
        compare(f"{name} against the other's whisper", taken, earlier, "ms/s")


def short_file(folder: Path, emodb: Path, other: Path) -> None:
    """What the other checkout lacks stands against its `whisper`."""
    file = audio_files(emodb)[0]
    runs = {(system, other): untrained(folder, system, other) for system in ("lfst", "whisper")}
    runs |= {
        (system, HERE): untrained(folder, system, HERE) for system in ("lfst", "whisper", "whisper_fast")
    }
    runs["starter", HERE] = Path("starter")
    rounds = [
        [
            emolet(folder, "predict", model, file, checkout=checkout)[1]
            for (_, checkout), model in runs.items()
        ]
        for _ in range(3)
    ]
    lfst, whisper, *ours = 1000 * np.median(rounds, 0)
    for (system, _), taken in zip(list(runs)[2:], ours, strict=True):
        compare(f"emolet predict, a short file, {system}", taken, lfst if system == "lfst" else whisper, "ms")


def study(folder: Path, emodb: Path, nkululeko: Path | None, cores: int) -> None:
    """From a table of labels to a score, in a new folder."""
    rows = [f"{file},{EMOTIONS[file.stem[5]]},s{file.stem[:2]}" for file in audio_files(emodb)]
    (folder / "labels.csv").write_text("\n".join(["file,emotion,speaker", *rows]))
    (folder / "study.yaml").write_text(_STUDY)
    (folder / "experiment.ini").write_text(_EXPERIMENT)
    ours = emolet(folder, "run", "results/tables/table3.csv", "--cores", cores, "--configfile", "study.yaml")
    if not nkululeko:
        report("EMO-DB in five folds", ours[1], "processor s")
        return
    theirs = watch(folder, nkululeko, "-m", "nkululeko.train", "--config", "experiment.ini")
    for number, kind in enumerate(("by the clock", "of the processor")):
        compare(
            f"EMO-DB in five folds against nkululeko's one split, {kind}", ours[number], theirs[number], "s"
        )


def hour(folder: Path, speech: Path, model: Path) -> None:
    soundfile.write(folder / "hour.wav", joined(speech, 3600), RATE)
    _, seconds, peak = emolet(folder, "predict", model, "hour.wav")
    report("emolet predict, an hour", 3600 / seconds, f"x real time, {peak:,.0f} MB at the peak")


def uses(folder: Path, speech: Path, model: Path, scale: int) -> Iterator[tuple[str, list[float]]]:
    """On a recording of 40 s, and on 15 clips of 3 s, or `scale` times that."""
    rate = 22050
    wave = resample(joined(speech, 45 * scale), RATE, rate).clip(-1, 1)
    soundfile.write(folder / "mono.flac", mono := wave[: 40 * scale * rate], rate)
    soundfile.write(folder / "stereo.flac", np.stack([mono, np.roll(mono, len(mono) // 2)], 1), rate)
    rows = ["file,label,speaker"]
    for number, clip in enumerate(np.array_split(wave, 15 * scale)):
        soundfile.write(folder / f"{number}.wav", clip, rate)
        rows.append(f"{number}.wav,{('anger', 'neutral')[number % 2]},s{number % (3 * scale)}")
    (folder / "clips.csv").write_text("\n".join(rows))
    options = ["mono.flac"], ["mono.flac", "--adapt"], ["stereo.flac", "--channel", "each"]
    for (name, call), own in zip(_CALLS.items(), options, strict=True):
        yield f"emolet {name}", emolet(folder, "predict", model, *own)
        program = f"import sys, emolet; model = emolet.load(sys.argv[1]); {call}"
        yield "  in Python", watch(folder, sys.executable, "-c", program, model)
    yield "emolet evaluate", emolet(folder, "evaluate", model, "clips.csv")


def growth(folder: Path, speech: Path, model: Path) -> None:
    print(f"{'':<36}{'CPU s':>7}{'MB':>7}   at ten times the size")
    for (name, small), (_, large) in zip(
        *(list(uses(folder, speech, model, n)) for n in (1, 10)), strict=True
    ):
        print(f"{name:<36}{small[1]:7.1f}{small[2]:7.0f}{large[1]:7.1f}{large[2]:7.0f}", flush=True)
    for options in ([], ["--timeline"]):
        _, seconds, peak = emolet(folder, "export", model, *options)
        print(f"{' '.join(['emolet export', *options]):<36}{seconds:7.1f}{peak:7.0f}", flush=True)


def main() -> None:
    rows = ["encoders", "short", "study", "hour", "growth"]
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("emodb", type=Path, help="the folder of EMO-DB's recordings")
    parser.add_argument("speech", type=Path, help="a folder of other speech, such as LibriSpeech")
    parser.add_argument("--against", type=Path, help="another checkout, for the rows encoders and short")
    parser.add_argument("--nkululeko", type=Path, help="the Python of an environment that has it")
    parser.add_argument("--model", type=Path, help="a probe on EMO-DB (default: from the row study)")
    parser.add_argument("--cores", type=int, default=2, help="for the study")
    parser.add_argument("--only", nargs="+", choices=rows, default=rows)
    given = parser.parse_args()
    emodb, speech, only = given.emodb.resolve(), given.speech.resolve(), set(given.only)
    if only & {"encoders", "short"} and not (given.against and (given.against / "src/emolet").is_dir()):
        parser.error("--against must name a checkout of emolet")
    with TemporaryDirectory() as name:
        folder = Path(name)
        for row, work in (("encoders", encoders), ("short", short_file)):
            if row in only:
                work(folder, emodb, given.against.resolve())
        if "study" in only or (only & {"hour", "growth"} and not given.model):
            study(folder, emodb, given.nkululeko and given.nkululeko.absolute(), given.cores)
        for row, work in (("hour", hour), ("growth", growth)):
            if row in only:
                model = given.model or min(folder.glob("results/cells/**/model.safetensors"))
                work(folder, speech, model.resolve())


if __name__ == "__main__":
    main()
