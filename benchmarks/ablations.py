"""The paper's ablations, the strategies and the presets, on simulated tasks.

Name some of the comparisons to run only those. The results are saved under runs/ablations/.
"""

import shutil
import subprocess
import sys
from pathlib import Path

ALPHA = Path(sys.executable).with_name("alpha")
OUT = Path("runs/ablations")
LONG = "--sim-min-depth 16 --sim-max-depth 27"
# `adaptive` was tuned on the tasks from sim-10001 on.
PRESETS = "sim:2000 --max-calls 140 --vary preset=adaptive,paper"
ADAPTIVE = "sim:2000 --preset adaptive --vary"
COMPARISONS = {
    "backup": "sim:1000 --vary backup=max,mean",
    "judge": "sim:1000 --vary judge=comparative,independent",
    "dedup": "sim:1000 --vary dedup=true,false",
    "chunk": "sim:1000 --vary chunk=1,3,5,7",
    "chunk-long": f"sim:1000 {LONG} --vary chunk=1,3,5,7",
    "width": "sim:1000 --vary width=1,3,5,7",
    "width-capped": "sim:2000 --max-calls 140 --vary width=5,7,9,12",
    "iterations": "sim:1000 --vary iterations=10,20,30,40",
    "strategies": "sim:500 --vary search=mcts,best-first,best-of-n,greedy --vary max-calls=140,560,2240",
    "best-first": "sim:500 --search best-first --judge comparative --vary max-calls=140,560,2240",
    "presets": PRESETS,
    "presets-clean": f"{PRESETS} --sim-noise 0 --sim-lasting-noise 0 --sim-bias 0",
    "presets-noisy": f"{PRESETS} --sim-noise 0.12 --sim-lasting-noise 0.12",
    "presets-very-noisy": f"{PRESETS} --sim-noise 0.2 --sim-lasting-noise 0.2",
    "presets-biased": f"{PRESETS} --sim-bias 0.25",
    "presets-outliers": f"{PRESETS} --sim-outliers 0.05",
    "presets-repetitive": f"{PRESETS} --sim-repetition 0.8",
    "presets-long": f"{PRESETS} {LONG}",
    "anchor": f"{ADAPTIVE} anchor=true,false",
    "widen": f"{ADAPTIVE} widen=5,1",
    "first-width": f"{ADAPTIVE} first-width=2,5",
    "doubt": f"{ADAPTIVE} doubt=0.05,0",
    "refute": f"{ADAPTIVE} refute=0.12,1 --sim-outliers 0.05",
    "reflect-on-course": f"{ADAPTIVE} reflect-on-course=false,true",
    "anchor-endings": f"{ADAPTIVE} anchor-endings=false,true --sim-min-depth 2 --sim-max-depth 4",
}


def main(names: list[str]) -> None:
    if unknown := set(names) - COMPARISONS.keys():
        sys.exit(f"Unknown: {', '.join(sorted(unknown))}. Choose from: {', '.join(COMPARISONS)}.")
    for name in names or COMPARISONS:
        print(f"\n{name}: alpha compare {COMPARISONS[name]}", flush=True)
        shutil.rmtree(OUT / name, ignore_errors=True)
        subprocess.run([ALPHA, "compare", *COMPARISONS[name].split(), "--out", OUT / name], check=True)


if __name__ == "__main__":
    main(sys.argv[1:])
