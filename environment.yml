name: dxilkit
channels:
  - conda-forge
dependencies:
  - python>=3.11
  - anywidget>=0.9
  - graphviz
  - ipywidgets>=8.1
  - jupyterlab>=4.1
  - loky>=3.4
  - matplotlib-base>=3.8
  - pandas>=2.2
  - pygments>=2.15
  - python-graphviz>=0.20
  - rapidfuzz>=3.5
  - tqdm>=4.66
  - pip
  - pip:
      - .
