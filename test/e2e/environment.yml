# What the end-to-end suite needs beyond the project's toolchain: the local
# cluster's nodes, DNS server and container runtime, and an S3 store.
name: linkfleet-e2e
channels:
  - conda-forge
dependencies:
  - coredns=1.8.4=ha8f183a_0
  - kubernetes-node=1.34.3=h6950dcc_0
  - runc=1.4.1=hc050d84_0
  - seaweedfs=4.18=hfc2019e_0
