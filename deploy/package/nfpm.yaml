# `make dist` sets DIST, ARCH and RELEASE. Paths start at the root of the repository.
name: approvald
arch: ${ARCH}
version: ${RELEASE}
version_schema: none
section: admin
priority: optional
maintainer: The approvald project <approvald@users.noreply.github.com>
homepage: https://github.com/approvald/approvald
license: Apache-2.0
description: |
  a person between an agent and a dangerous action
  Agents and scripts ask approvald and wait. People answer on a web page,
  in a terminal or in a chat, and the first answer wins.
depends:
  - systemd (>= 251)
  - procps
recommends:
  - ca-certificates
umask: 0o022

contents:
  - {src: "${DIST}/bin/*", dst: /usr/bin/, expand: true, file_info: {mode: 0755}}
  - {src: deploy/systemd/approval*, dst: /lib/systemd/system/, file_info: {mode: 0644}}
  - {src: deploy/systemd/sysusers.conf, dst: /usr/lib/sysusers.d/approvald.conf, file_info: {mode: 0644}}
  - {src: deploy/config/config.yaml, dst: /etc/approvald/config.yaml, type: config|noreplace, file_info: {mode: 0644}}
  - {src: deploy/env/*.env, dst: /etc/approvald/, type: config|noreplace, file_info: {mode: 0644}}
  - {dst: /etc/approvald/secrets, type: dir, file_info: {mode: 0700}}
  - {dst: /etc/approvald/agents, type: dir, file_info: {mode: 0755}}
  - {dst: /etc/approvald/tls, type: dir, file_info: {mode: 0755}}
  - {src: deploy/prometheus/alerts.yaml, dst: /usr/share/approvald/alerts.yaml, file_info: {mode: 0644}}
  - {src: deploy/systemd/postgres.conf, dst: /usr/share/approvald/postgres.conf, file_info: {mode: 0644}}
  - {src: docs/*.md, dst: /usr/share/doc/approvald/, file_info: {mode: 0644}}
  - {src: CHANGELOG.md, dst: /usr/share/doc/approvald/CHANGELOG.md, file_info: {mode: 0644}}
  - {src: LICENSE, dst: /usr/share/doc/approvald/copyright, file_info: {mode: 0644}}

scripts:
  postinstall: deploy/package/postinst
  preremove: deploy/package/prerm
  postremove: deploy/package/postrm
