# A sweep of three parameters, each trial on a GPU of its own. Run it in this folder, on a host with GPUs:
#
#   weft run sweep.yaml
#
# The stand-in for training only reports its device, so this works on any host:
#
#   weft run sweep.yaml --cluster two-gpus.yaml
name: sweep
tasks:
  - name: train
    each:
      product:
        lr: [0.001, 0.01, 0.1]
        batch: [4, 32]
        momentum: [0, 0.9]
    gpus: 1
    command: awk -f train.awk -v lr={lr} -v batch={batch} -v momentum={momentum}
    stdout: out/{}.tsv            # Such as out/lr=0.1,batch=32,momentum=0.9.tsv

  - name: best
    after: [train]
    command: sort -g out/*.tsv | sed -n 1p
    stdout: out/best.txt
