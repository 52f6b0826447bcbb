"""Random encoders of a few thousand weights, saved as the hub's are."""

import torch
import transformers

_WAV2VEC2 = {
    "hidden_size": 16,
    "num_hidden_layers": 3,
    "num_attention_heads": 2,
    "intermediate_size": 24,
    "conv_dim": (8,) * 7,
    "num_conv_pos_embeddings": 4,
    "num_conv_pos_embedding_groups": 2,
}


def save_whisper(folder, seed=0, seconds=30, **saving):
    config = transformers.WhisperConfig(
        d_model=16,
        encoder_layers=3,
        encoder_attention_heads=2,
        encoder_ffn_dim=24,
        decoder_layers=1,
        decoder_attention_heads=2,
        decoder_ffn_dim=8,
        max_source_positions=50 * seconds,
        max_target_positions=4,
        vocab_size=4,
        init_std=0.2,
        **dict.fromkeys(("pad_token_id", "bos_token_id", "eos_token_id", "decoder_start_token_id"), 0),
        begin_suppress_tokens=None,
    )
    torch.manual_seed(seed)
    model = transformers.WhisperForConditionalGeneration(config).eval()
    model.save_pretrained(folder, **saving)
    transformers.WhisperFeatureExtractor(chunk_length=seconds).save_pretrained(folder)
    return model.model.encoder


def save_wav2vec2(folder, family="wav2vec2"):
    """With a recogniser's head, as most of them are published."""
    sizes = _WAV2VEC2 | {"vocab_size": 4}
    if family == "wav2vec2-bert":
        sizes = {key: value for key, value in sizes.items() if "conv" not in key}
    model = transformers.AutoModelForCTC.from_config(
        transformers.AutoConfig.for_model(family, **sizes)
    ).eval()
    model.save_pretrained(folder)
    return model.base_model
