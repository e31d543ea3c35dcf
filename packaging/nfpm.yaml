# Paths are relative to the folder that ./release prepares for each processor.
name: edgelog
version: ${VERSION}
arch: ${PACKAGE_ARCH}
section: admin
maintainer: The edgelog project
license: Apache-2.0
description: |-
  log database for IoT gateways
  Keeps the logs of a gateway's devices, answers questions about them on the
  spot, and moves old records to S3, OSS or a folder.

contents:
  - { src: edgelog, dst: /usr/bin/edgelog }
  - { dst: /etc/edgelog, type: dir, file_info: { mode: 0755 } }

  - { packager: deb, src: edgelog.toml, dst: /etc/edgelog/edgelog.toml, type: config|noreplace }
  - { packager: deb, src: systemd/edgelog.service, dst: /lib/systemd/system/edgelog.service }
  - { packager: deb, src: systemd/sysusers.conf, dst: /usr/lib/sysusers.d/edgelog.conf }
  - { packager: deb, src: systemd/tmpfiles.conf, dst: /usr/lib/tmpfiles.d/edgelog.conf }
  - { packager: deb, src: man/*, dst: /usr/share/man/man1/ }
  - { packager: deb, src: completion/edgelog.bash, dst: /usr/share/bash-completion/completions/edgelog }
  - { packager: deb, src: completion/edgelog.zsh, dst: /usr/share/zsh/vendor-completions/_edgelog }
  - { packager: deb, src: completion/edgelog.fish, dst: /usr/share/fish/vendor_completions.d/edgelog.fish }
  - { packager: deb, src: docs, dst: /usr/share/doc/edgelog/docs, type: tree }
  - { packager: deb, src: "*.md", dst: /usr/share/doc/edgelog/ }
  - { packager: deb, src: LICENSE, dst: /usr/share/doc/edgelog/copyright }

  - { packager: ipk, src: openwrt/edgelog.toml, dst: /etc/edgelog/edgelog.toml, type: config|noreplace }
  - { packager: ipk, src: openwrt/edgelog.init, dst: /etc/init.d/edgelog }
  - { packager: ipk, src: openwrt/capabilities.json, dst: /etc/capabilities/edgelog.json }
  - { packager: ipk, src: openwrt/keep, dst: /lib/upgrade/keep.d/edgelog }
  - { packager: ipk, src: completion/edgelog.bash, dst: /usr/share/bash-completion/completions/edgelog }
  - { packager: ipk, dst: /srv, type: dir, file_info: { mode: 0755 } }

ipk:
  arch: all # see openwrt/preinst
  fields:
    Require-User: edgelog:edgelog:dialout

overrides:
  deb:
    depends: [init-system-helpers, systemd | systemd-sysusers, systemd | systemd-tmpfiles]
    scripts: { postinstall: debian/postinst, preremove: debian/prerm, postremove: debian/postrm }
  ipk:
    scripts: { preinstall: openwrt/preinst, postinstall: openwrt/postinst, preremove: openwrt/prerm }
