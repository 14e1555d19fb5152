# conda env create -f environment.yml
# conda activate mtlab
name: mtlab
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python>=3.11,<3.14
  - pip
  # pyproject.toml lists the libraries. PyMaxflow is not on conda-forge, so pip installs them all.
  - pip:
      - --prefer-binary  # an older wheel, rather than a build from source
      - -e .[cluster,test]
