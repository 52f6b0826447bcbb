# Pretraining at a size that takes minutes on one core. It shows the stages; its weights are weak.
corpora:
  cremad: {path: corpora/cremad, max_clips: 1000}
  banglaser: {path: corpora/banglaser, max_clips: 500}

pretraining:
  lfst_small:
    datasets: [cremad, banglaser]
    teacher: {encoder: openai/whisper-base, layers: [2, 3], components: 256}
    width: 192
    blocks: 4
    steps_per_epoch: 100
    frontend_epochs: 1
    training: {epochs: 6, batch_size: 16, crop_seconds: 1.6}

datasets: [emodb]
systems: [lfst_small]
device: cpu
