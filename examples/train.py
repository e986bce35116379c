"""Train a model on an export with TRL: SFT on its trajectories, or DPO on its preferences.

python examples/train.py Qwen/Qwen3-VL-2B-Instruct runs/web/export/trajectories --output_dir tuned

Any other flags are those of TRL's SFTConfig or DPOConfig, such as --learning_rate.
"""

import sys
from pathlib import Path

from datasets import load_dataset
from trl import DPOConfig, DPOTrainer, SFTConfig, SFTTrainer, TrlParser


def make_trainer(model: str, folder: str, *flags: str) -> SFTTrainer | DPOTrainer:
    records = load_dataset("json", data_files=str(Path(folder, "metadata.jsonl")), split="train")
    if any(records["file_names"]):
        records = load_dataset("imagefolder", data_dir=folder, split="train")
    trainer, config = (DPOTrainer, DPOConfig) if "chosen" in records.features else (SFTTrainer, SFTConfig)
    parser = TrlParser(config)
    # By default TRL keeps a record's first 1,024 tokens, which end before the reply begins.
    parser.set_defaults(max_length=None)
    [settings] = parser.parse_args_into_dataclasses(list(flags))
    return trainer(model, args=settings, train_dataset=records)


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    trainer = make_trainer(*sys.argv[1:])
    trainer.train()
    trainer.save_model()
