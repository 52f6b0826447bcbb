# What the report's page says of each kind of front-end and model, each protocol and each term.
frontend:
  stft: the short-time Fourier transform
  logmel: a log-mel spectrogram
  morlet: fixed Morlet wavelets
  superlet: fixed superlets, which are geometric means of wavelets with more and more cycles
  leaf: LEAF, a bank of learnable Gabor filters with learned pooling and compression
  lfst: the learnable fractional superlet transform, which learns its frequencies, cycles and order weights
  ktransform: the K-transform, which smooths the Wigner-Ville distribution with a Gaussian kernel for each band
  lmorlet: Morlet wavelets with a centre and a width for each band
  sinc: SincNet, a bank of band-pass filters with learnable edges
  power_spectrum: the power spectrum
  descriptors: classical acoustic descriptors, such as MFCC, pitch, formants and energy
  opensmile: openSMILE's statistics of acoustic descriptors over a clip
  pretrained: a frozen speech encoder that was pretrained on other speech
  distilled: a front-end and encoder that emolet pretrained without labels
  custom: the study's own
model:
  stee: STEE, the LFST paper's encoder of convolutions and attention
  linear_scattering: a linear classifier on each band's mean over time
  nonlinear_scattering: a network with a hidden layer on each band's mean over time
  joint_scattering: a convolution over time and frequency, and a linear classifier on the means over time
  dual_stream: a transformer with a temporal and a spectral stream
  mlp: a multilayer perceptron
  cnn_lstm: convolutions followed by an LSTM
  svm: a support vector machine
  probe: a linear classifier on the pooled features
  fused: STEE together with a probe on a pretrained encoder
  finetuned: the pretrained encoder, fine-tuned
  custom: the study's own
protocols:
  speaker: Training and test share no speaker or group.
  loso: Each speaker or group is tested in turn, after training on the others.
  random: A speaker can be in both training and test, so the scores say nothing of new voices.
  official: The corpus's own lists say which clips train and which test.
  cross_corpus: Each dataset is tested after training on the others.
  single_corpus: Each dataset is trained on, and the others are tested.
terms:
  95% interval: Where a score would lie for other speakers and other training runs. It comes from a bootstrap over both.
  ablation: A system with one part taken out or frozen.
  adapted: Has heard unlabelled clips of each test speaker. Such a system is ranked apart.
  cannot tell: The paired interval includes zero, or there is none. It does not mean that the systems are equal.
  cell: One training run, of one system on one dataset with one protocol and seed.
  Cohen's kappa: Agreement with the labels beyond chance, from 0 (guessing) to 1 (no mistake).
  coverage: The share of clips that keep their prediction when the least confident are left out.
  development corpus: A corpus on whose validation sets the built-in recipes were tuned.
  diverged: The loss stopped being finite. Such a cell is counted, and is in no score.
  ECE: Expected calibration error, the mean gap between confidence and accuracy.
  F1: The harmonic mean of a class's precision and recall. Macro F1 is its mean over classes.
  FiLM: Feature-wise linear modulation, with which STEE scales its channels by statistics of the input.
  fold: One of the parts of a cross-validation. Each is the test set in turn.
  front-end: What turns a waveform into features for the model.
  GAN: A generative adversarial network, which makes extra training examples.
  Heisenberg limit: The least product of spread in time and in frequency that a spectrogram's window can have.
  Holm: A correction of p-values for the number of tests.
  LAHT: The learnable asymmetric hard threshold, which suppresses weak parts of a front-end's output.
  LR: The learning rate.
  majority class: The baseline that always names the commonest class of the training set.
  McNemar: A test of whether two systems get different numbers of the same clips right.
  MFCC: Mel-frequency cepstral coefficients.
  paired: Both systems are scored on the same speakers and seeds, so that what they share cancels.
  points: Percentage points, the difference of two scores in %.
  precision: Of the clips that were predicted as a class, the share that have it.
  recall: Of the clips that have a class, the share that were predicted as it.
  recipe: A named set of training settings.
  reference: The system that the others are compared with. The study's key “reference” chooses it.
  RL: Reinforcement learning, with which the dual-stream transformer weights its attention heads.
  seed: The number of a cell. It chooses the test fold and the random start of training.
  SNR: The signal-to-noise ratio. At 0 dB, the noise is as strong as the speech.
  STEE: The spectro-temporal emotion encoder of the LFST paper.
  UAR: Unweighted average recall, the mean recall over classes. Every class counts equally, however rare.
  κ: Phase congruency, which says how well the wavelets of a band agree in phase.
