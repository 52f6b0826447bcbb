# What each paper claims. claims.py judges a claim on every published comparison that has its systems.
#
#   beats:    pairs [system, other], where the paper has the first ahead in accuracy
#   reaches:  [system, accuracy in %], as the paper reports it
#   readers, protocols:  only comparisons with these count
#   remark:   stands after the evidence
#   untested: why there is no evidence, for as long as there is none
lfst:
  - claim: LFST with STEE reaches 91.4% on EMO-DB
    reaches: [lfst, 91.4]
    readers: [emodb]
    protocols: [random]
    remark: Ten folds give the paper's shares of training and test clips. Our encoder is smaller.
  - claim: LFST beats fixed superlets
    beats: [[lfst, superlet]]
  - claim: LFST beats the STFT
    beats: [[lfst, stft]]
  - claim: LFST beats Morlet wavelets
    beats: [[lfst, morlet]]
  - claim: LFST beats LEAF
    beats: [[lfst, leaf]]
  - claim: Learning the transform helps
    beats: [[lfst, lfst_frozen], [lfst, lfst_frozen_grid], [lfst, lfst_frozen_orders]]
  - claim: κ, LAHT and FiLM each help
    beats: [[lfst, lfst_no_kappa], [lfst, lfst_no_laht], [lfst, lfst_no_film]]
  - claim: It reaches 87.5% on IEMOCAP
    reaches: [lfst, 87.5]
    readers: [iemocap]
    protocols: [random]
    untested: The corpus is given out by request.
  - claim: It reaches 76.9% on NSPL-CRISE
    untested: The corpus is private.
ktransform:
  - claim: The K-transform beats fixed Morlet wavelets
    beats:
      - [ktransform_linear, morlet_linear]
      - [ktransform_nonlinear, morlet_nonlinear]
      - [ktransform_joint, morlet_joint]
  - claim: It beats SincNet
    beats:
      - [ktransform_linear, sinc_linear]
      - [ktransform_nonlinear, sinc_nonlinear]
      - [ktransform_joint, sinc_joint]
  - claim: It beats learnable Morlet wavelets
    beats:
      - [ktransform_linear, lmorlet_linear]
      - [ktransform_nonlinear, lmorlet_nonlinear]
      - [ktransform_joint, lmorlet_joint]
  - claim: It leads on the paper's five corpora
    beats: [[ktransform_joint, morlet_joint], [ktransform_joint, sinc_joint], [ktransform_joint, lmorlet_joint]]
    readers: [docc10, birdvox, audiomnist, speech_commands, speech_commands_v1, fsdkaggle2018]
    untested: Their readers exist. The paper never used FSDD.
dual_stream:
  - claim: The dual-stream transformer reaches 94.2% on RAVDESS
    reaches: [dual_stream, 94.2]
    readers: [ravdess]
    protocols: [random]
    remark: The paper does not say how it split its data.
  - claim: It beats an SVM
    beats: [[dual_stream, svm]]
  - claim: It beats an MLP
    beats: [[dual_stream, mlp]]
  - claim: It beats a CNN-LSTM
    beats: [[dual_stream, cnn_lstm]]
  - claim: Two streams beat one
    beats: [[dual_stream, dual_stream_temporal], [dual_stream, dual_stream_spectral]]
  - claim: The RL policy helps
    beats: [[dual_stream, dual_stream_no_rl]]
  - claim: The GAN helps
    beats: [[dual_stream, dual_stream_no_gan], [dual_stream, dual_stream_oversampled]]
  - claim: Wavelets, MFCC, pitch, formants and VAD each help
    beats:
      - [dual_stream, dual_stream_no_wavelet]
      - [dual_stream, dual_stream_no_mfcc]
      - [dual_stream, dual_stream_no_pitch]
      - [dual_stream, dual_stream_no_formant]
      - [dual_stream, dual_stream_no_vad]
  - claim: It reaches about 90% on TED-LIUM, CSS10 and LibriSpeech
    untested: They have no emotion labels, and scores on clusters of the model's own inputs say nothing of emotion.
