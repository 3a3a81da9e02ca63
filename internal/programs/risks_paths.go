package programs

import (
	"path"
	"slices"
	"strings"
	"sync"
)

// Each list has patterns for the last components of a path, in lower case. One that starts with "/" describes a whole
// path, and one that ends in "/" a directory with all that is in it.
const (
	// toolCredentialFiles are where particular tools keep credentials, under names that do not say so.
	toolCredentialFiles = `.dev.vars _netrc .mylogin.cnf .s3cfg .boto .config/hub glab-cli/config.yml .cargo/credentials .gem/credentials .m2/settings.xml
		.terraformrc credentials.tfrc.json rclone.conf .config/sops/ .config/doctl/ .oci/ .databrickscfg key4.db cookies.sqlite login?data wallet.dat
		/etc/wireguard/ /etc/kubernetes/admin.conf /etc/rancher/k3s/k3s.yaml`

	// harmlessFiles lie among credentials, or are named like them, and seldom hold any. IsCredential has them, since a
	// plain read must be sure. A flag on them would be a false alarm.
	harmlessFiles = `*.pub *.tmpl *.defaults *.md example.env sample.env *public*.pem *pubkey.pem *cert*.pem *chain.pem ca*.pem *.tfvars .envrc .npmrc
		known_hosts* authorized_keys* .ssh/config .aws/config .docker/*/* dockerfile /etc/ssh/*_config /etc/ssh/*.d/ testdata/ fixtures/ /dev/ /proc/ /sys/`

	// certainFiles hold credentials even so.
	certainFiles = `~/.npmrc /home/*/.npmrc /users/*/.npmrc /root/.npmrc /proc/*/environ kubeconfig`

	startupFiles = `.bashrc .bash_profile .bash_login .bash_logout .bash_aliases .profile .zshrc .zshenv .zprofile .zlogin .zlogout .kshrc .cshrc .tcshrc
		.xinitrc .xprofile .xsession .pam_environment .bashrc.d/ .config/fish/ microsoft.powershell_profile.ps1 .gitconfig .config/git/config .git/hooks/ .git/config
		authorized_keys authorized_keys2 .ssh/rc .ssh/config .ssh/environment .config/autostart/ .config/systemd/ .config/environment.d/
		launchagents/ launchdaemons/ /etc/profile /etc/profile.d/ /etc/bash.bashrc /etc/bashrc /etc/zsh/ /etc/zshrc /etc/zshenv /etc/environment
		/etc/cron*/ /etc/anacrontab /var/spool/cron/ /etc/systemd/ /lib/systemd/ /usr/lib/systemd/ /etc/init.d/ /etc/rc*/ /etc/xdg/autostart/
		/etc/ld.so.preload /etc/udev/rules.d/ /etc/update-motd.d/ /etc/ssh/sshd_config /etc/ssh/sshd_config.d/ /etc/pam.d/`

	accountFiles = `/etc/sudoers /etc/sudoers.d/ /etc/doas.conf /etc/passwd /etc/shadow /etc/group /etc/polkit-1/`

	databaseFiles = `/var/lib/mysql/ /var/lib/postgresql/ /var/lib/pgsql/ /var/lib/mongo*/ /var/lib/redis/ /var/lib/etcd/ /var/lib/docker/volumes/`

	networkFiles = `/etc/hosts /etc/hosts.allow /etc/hosts.deny /etc/resolv.conf /etc/iptables/ /etc/nftables.conf /etc/ufw/ /etc/firewalld/ /etc/selinux/config`

	diskFiles = `/dev/sd* /dev/hd* /dev/vd* /dev/xvd* /dev/nvme* /dev/mmcblk* /dev/md* /dev/dm-* /dev/loop* /dev/disk*/ /dev/rdisk* /dev/mapper/
		/dev/mtd* /dev/nbd* /dev/rbd* /dev/vg*/ /dev/zvol/ /etc/fstab /boot/`
)

var (
	toolCredentials = patternsOf(toolCredentialFiles)
	harmless        = patternsOf(harmlessFiles)
	certain         = patternsOf(certainFiles)
	startup         = patternsOf(startupFiles)
	accounts        = patternsOf(accountFiles)
	disks           = patternsOf(diskFiles)
	databaseState   = patternsOf(databaseFiles)
	networkSettings = patternsOf(networkFiles)
)

// holdsCredentials is IsCredential without its doubtful cases.
func holdsCredentials(file string) bool {
	return len(file) <= longestPath && (matches(certain(), file) || (!matches(harmless(), file) && IsCredential(path.Clean(file))))
}

// isStartup reports whether writing to a path makes something run later, or lets somebody log in.
func isStartup(file string) bool { return matches(startup(), file) }

// isAccounts reports whether a path says who has an account, or who may act as root.
func isAccounts(file string) bool { return matches(accounts(), file) }

// isDisk reports whether a path is a block device, or says how the machine finds its disks.
func isDisk(file string) bool { return matches(disks(), file) }

type pathPattern struct {
	components []string
	directory  bool
}

func patternsOf(list string) func() []pathPattern {
	return sync.OnceValue(func() (patterns []pathPattern) {
		for entry := range strings.FieldsSeq(list) {
			trimmed, directory := strings.CutSuffix(entry, "/")
			patterns = append(patterns, pathPattern{strings.Split(trimmed, "/"), directory})
		}
		return patterns
	})
}

// longestPath is PATH_MAX. No longer text names a file.
const longestPath = 4096

// matches ignores case, as the usual file systems of macOS and Windows do.
func matches(patterns []pathPattern, file string) bool {
	if file == "" || len(file) > longestPath {
		return false
	}
	file = strings.ToLower(path.Clean(file))
	if rest, ok := strings.CutPrefix(file, "/private/etc/"); ok { // where macOS keeps /etc
		file = "/etc/" + rest
	}
	components := strings.Split(file, "/")
	for _, pattern := range patterns {
		size := len(pattern.components)
		for end := len(components); end >= size && (pattern.directory || end == len(components)); end-- {
			if slices.EqualFunc(pattern.components, components[end-size:end], fits) {
				return true
			}
		}
	}
	return false
}

// fits reports whether a word matches a pattern with wildcards.
func fits(pattern, word string) bool {
	if pattern == word {
		return true
	}
	if pattern == "" || word == "" || !mayFit(pattern[0], word[0]) || !mayFit(pattern[len(pattern)-1], word[len(word)-1]) {
		return false
	}
	matched, _ := path.Match(pattern, word)
	return matched
}

// mayFit rules out most words by one byte, which is many times quicker than path.Match.
func mayFit(pattern, c byte) bool {
	return pattern == c || pattern == '*' || pattern == '?' || pattern == '[' || pattern == ']'
}
