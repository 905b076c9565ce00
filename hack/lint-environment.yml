# Linters and generators, apart from the toolchain so that users who only build
# need not fetch them. `make lint` and `make generate` install them under
# .toolchain/lint.
name: linkfleet-lint
channels:
  - conda-forge
dependencies:
  - golangci-lint=2.12.2=hfc2019e_0
  - buf=1.66.0=ha8f183a_0
  - shellcheck=0.11.0=ha770c72_1
  - ruff=0.16.9=hbcb56a7_0
  - mypy=2.3.0=py311hb6eeb03_0
