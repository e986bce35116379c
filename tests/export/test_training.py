"""examples/train.py with TRL's real trainers, on tiny models that have random weights."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from tests import toy
from tests.command import TOY, alpha

pytestmark = [pytest.mark.exhaustive, pytest.mark.usefixtures("own_folder")]

SCRIPT = Path(__file__).parents[2] / "examples/train.py"
FLAGS = "--output_dir tuned --max_steps 1 --use_cpu --bf16 false --per_device_train_batch_size 2"
TURNS = """{% for message in messages %}<|im_start|>{{ message.role }}\nCONTENT<|im_end|>{% endfor %}\
{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"""
PARTS = "{% for part in message.content %}{{ '<image>' if part.type == 'image' else part.text }}{% endfor %}"
# As in the templates of Qwen2.5 and SmolLM2, which fail on a list of parts.
STRING = "{{ '' + message.content }}"
TINY = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}


def save_tiny_model(folder, *, vision):
    """Its tokens are single bytes, so a prompt is well past TRL's default limit."""
    import tokenizers
    import transformers as hf

    alphabet = sorted(tokenizers.pre_tokenizers.ByteLevel.alphabet())
    bytewise = tokenizers.Tokenizer(tokenizers.models.BPE({byte: n for n, byte in enumerate(alphabet)}, []))
    bytewise.pre_tokenizer = tokenizers.pre_tokenizers.ByteLevel(add_prefix_space=False)
    bytewise.decoder = tokenizers.decoders.ByteLevel()
    special = {"eos_token": "<|im_end|>", "pad_token": "<pad>", "bos_token": "<|im_start|>"}
    reader = hf.PreTrainedTokenizerFast(
        tokenizer_object=bytewise, extra_special_tokens={"image_token": "<image>"}, **special
    )
    config = hf.LlamaConfig(vocab_size=len(reader), max_position_embeddings=16384, **TINY)
    if vision:
        eyes = hf.CLIPVisionConfig(image_size=32, patch_size=8, **TINY)
        config = hf.LlavaConfig(
            vision_config=eyes,
            text_config=config,
            image_token_index=reader.image_token_id,
            vision_feature_layer=-1,
        )
        images = hf.CLIPImageProcessorPil(size={"shortest_edge": 32}, crop_size=32)
        reader = hf.LlavaProcessor(images, reader, 8, "default", num_additional_image_tokens=1)
    reader.chat_template = TURNS.replace("CONTENT", PARTS if vision else STRING)
    reader.save_pretrained(folder)
    (hf.LlavaForConditionalGeneration if vision else hf.LlamaForCausalLM)(config).save_pretrained(folder)


def words(message):
    content = message["content"]
    return content if isinstance(content, str) else content[0]["text"]


@pytest.mark.parametrize("observation", ["screenshot", "accessibility"])
@pytest.mark.parametrize(
    ("dataset", "replies"), [("trajectories", ["completion"]), ("preferences", ["chosen", "rejected"])]
)
def test_an_export_trains_with_the_loss_on_the_whole_reply_alone(dataset, replies, observation, monkeypatch):
    monkeypatch.setenv("HF_HOME", str(Path("cache").absolute()))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    from safetensors.torch import load_file

    from examples.train import make_trainer

    alpha("run", toy.write_tasks(Path("toys"), "aé"), *TOY, "--out", "run")
    alpha("export", "run", "--observation", observation)
    save_tiny_model("tiny", vision=observation == "screenshot")
    arguments = "tiny", f"run/export/{dataset}", *FLAGS.split()

    trainer = make_trainer(*arguments)
    lines = Path(arguments[1], "metadata.jsonl").read_text().splitlines()[:2]
    batch = trainer.data_collator([trainer.train_dataset[n] for n in range(len(lines))])
    counted = batch["labels"] != -100 if "labels" in batch else batch["completion_mask"].bool()
    learnt = [
        *map(trainer.processing_class.decode, map(lambda ids, mask: ids[mask], batch["input_ids"], counted))
    ]
    assert learnt == [f"{words(json.loads(line)[key][0])}<|im_end|>" for key in replies for line in lines]
    assert batch["input_ids"].shape[1] > 2000
    assert ("pixel_values" in batch) == (observation == "screenshot")

    subprocess.run([sys.executable, SCRIPT, *arguments, "--learning_rate", "0.01"], check=True)
    before, after = (load_file(f"{folder}/model.safetensors") for folder in ("tiny", "tuned"))
    assert all(weights.isfinite().all() for weights in after.values())
    assert any((weights != before[name]).any() for name, weights in after.items())
