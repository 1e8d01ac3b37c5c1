agents:
  - cpus: 4
    gpus: 2
