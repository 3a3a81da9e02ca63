package programs

import (
	"strconv"
	"strings"

	pb "github.com/approvald/approvald/proto/approvald/v1"
)

const (
	diskWrite       = pb.Risk_RISK_DISK_WRITE
	firewallChange  = pb.Risk_RISK_FIREWALL_CHANGE
	persistence     = pb.Risk_RISK_PERSISTENCE
	privilegeChange = pb.Risk_RISK_PRIVILEGE_CHANGE
	serviceStop     = pb.Risk_RISK_SERVICE_STOP

	// daemons are processes that others depend on, unlike a development server.
	daemons = "postgres* postmaster mysql* mariadb* mongod redis* nginx httpd apache2 haproxy sshd dockerd containerd kubelet systemd* init auditd etcd"
)

var systemRisks = []riskRow{
	{names: "sudo sudoedit doas su sg pkexec runuser run0 gosu su-exec setpriv nsenter chroot newgrp", wraps: true, flags: flags(raise(privilegeChange, ""))},
	{names: "setcap visudo usermod gpasswd passwd chpasswd chown chgrp useradd adduser userdel deluser", flags: flags(raise(privilegeChange, ""))},
	{names: "chmod", flags: flags(raise(privilegeChange, "").when(handsOutRights))},
	{names: "getent", flags: flags(raise(credentialRead, "shadow"))},

	{names: "mkfs mke2fs mkswap mkdosfs mkntfs newfs", dryRun: "-N", flags: flags(raise(diskWrite, "").notOn("*.img"))},
	{names: "blkdiscard cfdisk lvremove vgremove pvremove pvcreate lvreduce grub-install", dryRun: "-t --test", flags: flags(raise(diskWrite, ""))},
	{names: "fdisk gdisk sfdisk", dryRun: "-l --list -d --dump -J --json -n --no-act", flags: flags(raise(diskWrite, ""))},
	{names: "sgdisk", dryRun: "-P --pretend", flags: flags(raise(diskWrite, "").with("-Z -z -o -d -n --zap-all --clear --delete --new"))},
	{names: "parted", flags: flags(raise(diskWrite, "").on("mklabel mktable mkpart rm resizepart"))},
	{names: "wipefs", dryRun: "-n --no-act", flags: flags(raise(diskWrite, "").with("-a --all -o --offset"))},
	{names: "umount", flags: flags(raise(diskWrite, "").with("-a -f -l --all --force --lazy"))},
	{names: "dmsetup storcli", flags: flags(raise(diskWrite, "").on("remove remove_all wipe_table delete"))},
	{names: "resize2fs xfs_repair", dryRun: "-n -P", flags: flags(raise(diskWrite, ""))},
	{names: "badblocks", flags: flags(raise(diskWrite, "").with("-w"))},
	{names: "hdparm", flags: flags(raise(diskWrite, "").with("--security-erase* --write-sector"))},
	{names: "nvme", flags: flags(raise(diskWrite, "format|sanitize|delete-ns"))},
	{names: "mdadm", flags: flags(raise(diskWrite, "").with("-C -S --create --stop --zero-superblock --fail --remove"))},
	{names: "cryptsetup", flags: flags(raise(diskWrite, "luksFormat|luksErase|erase|luksKillSlot|luksRemoveKey|reencrypt"))},
	{names: "zfs zpool", dryRun: "-n", flags: flags(raise(diskWrite, "destroy|rollback|labelclear"))},
	{names: "btrfs", flags: flags(raise(diskWrite, "subvolume|device delete|remove"))},
	{names: "diskutil", flags: flags(raise(diskWrite, "").on("erase* zerodisk randomdisk secureerase partitiondisk reformat delete*"))},

	{names: "systemctl", values: "-H -M -t -p", flags: flags(
		raise(serviceStop, "stop|restart|try-restart|kill|disable|mask|isolate|reboot|poweroff|halt|kexec|suspend|hibernate|rescue|emergency"),
		raise(persistence, "enable|reenable|link|edit"),
	)},
	{names: "service rc-service invoke-rc.d supervisorctl pg_ctl pg_ctlcluster apachectl apache2ctl sv snap", flags: flags(raise(serviceStop, "").on("stop restart shutdown graceful-stop"))},
	{names: "nginx", values: "-s", flags: flags(raise(serviceStop, "").when(given("-s", "stop quit")))},
	{names: "brew", flags: flags(raise(serviceStop, "services stop|kill"))},
	{names: "pm2", flags: flags(raise(serviceStop, "stop|delete|kill"), raise(persistence, "startup"))},
	{names: "launchctl", flags: flags(raise(serviceStop, "unload|bootout|stop|disable|remove|kill|reboot"), raise(persistence, "load|bootstrap|enable|submit"))},
	{names: "reboot poweroff halt shutdown", dryRun: "-c -k -w --show", flags: flags(raise(serviceStop, ""))},
	{names: "init telinit", flags: flags(raise(serviceStop, "0|1|6"))},
	{names: "kill", flags: flags(raise(serviceStop, "").without("-0 -l").when(killsEverything))},
	{names: "killall pkill", dryRun: "-0 -l -HUP", flags: flags(raise(serviceStop, "").on(daemons), raise(serviceStop, "").with("--user"), raise(serviceStop, "").when(func(u use) bool { return anyFits("-u", u.args) }))},
	{names: "sc net", flags: flags(raise(serviceStop, "stop|delete"))},
	{names: "stop-service stop-computer restart-computer", dryRun: "-WhatIf", flags: flags(raise(serviceStop, ""))},
	{names: "virsh qm pct", flags: flags(raise(serviceStop, "shutdown|reboot|reset|stop"))},
	{names: "killall5", flags: flags(raise(serviceStop, ""))},

	{names: "iptables ip6tables iptables-legacy iptables-nft ebtables", values: "-t -j -p -m -s -d -i -o", flags: flags(
		raise(firewallChange, "").with("-A -D -I -R -F -X -P --append --delete --insert --replace --flush --delete-chain --policy"),
	)},
	{names: "iptables-restore ip6tables-restore", dryRun: "-t --test", flags: flags(raise(firewallChange, ""))},
	{names: "nft", dryRun: "-c --check", flags: flags(
		raise(firewallChange, "").when(firstOperand("flush* add* delete* insert* replace* destroy*")), raise(firewallChange, "").with("-f --file"),
	)},
	{names: "ufw", flags: flags(raise(firewallChange, "disable|enable|reset|allow|deny|reject|limit|delete|default|insert|route"))},
	{names: "firewall-cmd", flags: flags(raise(firewallChange, "").with("--add-* --remove-* --set-* --change-* --panic-on"))},
	{names: "pfctl", dryRun: "-n", flags: flags(raise(firewallChange, "").with("-d -F -f"))},
	{names: "setenforce", flags: flags(raise(firewallChange, "").on("0 permissive"))},
	{names: "aa-disable aa-teardown", flags: flags(raise(firewallChange, ""))},
	{names: "spctl csrutil", flags: flags(raise(firewallChange, "").with("--master-disable --global-disable"), raise(firewallChange, "disable"))},
	{names: "ip", flags: flags(raise(firewallChange, "link set").on("down"), raise(firewallChange, "route|addr|address|link del|delete|flush"))},
	{names: "ifconfig", flags: flags(raise(firewallChange, "").on("down"))},
	{names: "netsh", flags: flags(raise(firewallChange, "advfirewall|firewall").on("set add delete reset"))},
	{names: "route nmcli ipset", flags: flags(raise(firewallChange, "").on("del delete flush destroy down off"))},
	{names: "socketfilterfw", flags: flags(raise(firewallChange, "").with("--set*"))},
	{names: "ifdown", flags: flags(raise(firewallChange, ""))},

	{names: "crontab", values: "-u", dryRun: "-l -T", flags: flags(raise(persistence, ""))},
	{names: "at", dryRun: "-l -c", flags: flags(raise(persistence, ""))},
	{names: "ssh-copy-id ssh-import-id", dryRun: "-n", flags: flags(raise(persistence, ""))},
	{names: "systemd-run", wraps: true, flags: flags(raise(persistence, "").with("--on-*"))},
	{names: "loginctl", flags: flags(raise(persistence, "enable-linger"))},
	{names: "update-rc.d chkconfig rc-update", flags: flags(raise(persistence, "").on("defaults enable on add"))},
	{names: "reg defaults", flags: flags(raise(persistence, "add|write").on("*currentversion?run* loginhook"))},
	{names: "schtasks", flags: flags(raise(persistence, "").on("/create"))},
}

// handsOutRights tests for a chmod mode that sets a set-id bit, or lets everybody write.
func handsOutRights(u use) bool {
	if len(u.Operands) == 0 {
		return false
	}
	mode := u.args[u.Operands[0]]
	if bits, err := strconv.ParseUint(mode, 8, 16); err == nil {
		return bits&0o6002 != 0
	}
	for clause := range strings.SplitSeq(mode, ",") {
		if i := strings.IndexAny(clause, "+="); i >= 0 {
			who, what := clause[:i], clause[i:]
			if strings.Contains(what, "s") || (strings.ContainsAny(who, "oa") && strings.Contains(what, "w")) {
				return true
			}
		}
	}
	return false
}

// killsEverything tests for process 1, or for -1, which stands for every process.
func killsEverything(u use) bool {
	return u.hasOperand("1") || (len(u.args) > 1 && u.args[len(u.args)-1] == "-1")
}
