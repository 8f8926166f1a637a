# The .deb and the .rpm. `make package` fills dist/tree and sets the variables.
name: sidecar
version: ${RELEASE}
version_schema: none
arch: ${ARCH}
maintainer: ${MAINTAINER}
section: utils
description: |
  Keeps every version of AI agents' memory files
  It records each change under a signed receipt, raises an alarm when a pinned
  file changes or memory is lost, puts it back, and mounts the record read-only.
recommends: [fuse3]
# Single files, so that the .rpm claims none of the system's folders.
contents:
  - {src: dist/tree/bin/sidecar, dst: /usr/bin/sidecar}
  - {src: dist/tree/share/man/man1/*, dst: /usr/share/man/man1/}
  - {src: dist/tree/share/bash-completion/completions/sidecar, dst: /usr/share/bash-completion/completions/sidecar}
  - {src: dist/tree/share/fish/vendor_completions.d/sidecar.fish, dst: /usr/share/fish/vendor_completions.d/sidecar.fish}
  - {src: dist/tree/share/zsh/site-functions/_sidecar, dst: /usr/share/zsh/site-functions/_sidecar, packager: rpm}
  - {src: dist/tree/share/zsh/site-functions/_sidecar, dst: /usr/share/zsh/vendor-completions/_sidecar, packager: deb}
  - {src: dist/tree/share/doc/sidecar, dst: /usr/share/doc/sidecar, type: tree}
  - {src: dist/changelog.gz, dst: /usr/share/doc/sidecar/changelog.gz, packager: deb, file_info: {mode: 0644}}
  - {src: .ci/lintian-overrides, dst: /usr/share/lintian/overrides/sidecar, packager: deb, file_info: {mode: 0644}}
