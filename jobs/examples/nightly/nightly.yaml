# Archives the folder $SOURCE, proves that the archive can be read, and must be done by six. From cron:
#
#   30 1 * * *  cd /path/to/nightly && SOURCE=/path/to/data ./nightly.sh
name: nightly
deadline: at 06:00
defaults: {retries: 2, retry_delay: 30s, time_limit: 2h}
tasks:
  - name: archive
    command: mkdir -p out && tar -czf out/archive.tar.gz -C "$SOURCE" .

  - name: verify
    after: [archive]
    command: tar -dzf out/archive.tar.gz -C "$SOURCE"

  - name: checksum
    after: [archive]
    command: sha256sum out/archive.tar.gz
    stdout: out/archive.sha256
