# The jobs' environment under `--sdm conda` for `device: cpu`, without CUDA's libraries.
channels:
  - conda-forge
dependencies:
  - python=3.14
  - pip
  # Spelled out, since Snakemake builds from a copy of this file alone.
  - pip:
      # PyTorch's own builds for CPUs. pip prefers their version, which ends in `+cpu`, to PyPI's.
      - --extra-index-url https://download.pytorch.org/whl/cpu
      - av==19.2.0
      - h5py==3.16.0
      - jinja2==3.1.6
      - matplotlib==3.11.2
      - numpy==2.5.5
      - openpyxl==3.1.5
      - pandas==3.1.2
      - pooch==1.9.0
      - psutil==7.2.2
      - pyarrow==27.0.0
      - pydantic==2.14.4
      - pygments==2.21.1
      - pywavelets==1.10.0
      - pyyaml==6.0.5
      - rich==15.0.0
      - safetensors==0.8.0
      - scikit-learn==1.10.0
      - scipy==1.18.1
      - silero-vad==6.3
      - soundfile==0.14.0
      - soxr==1.2.0
      - threadpoolctl==3.8.0
      - torch==2.16.0
      - tqdm==4.70.2
      - transformers==5.27.1
