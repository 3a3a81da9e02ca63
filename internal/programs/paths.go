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
	credentialFiles = `.env .env.* *.env .envrc.local .dev.vars .netrc _netrc .pgpass .my.cnf .mylogin.cnf .git-credentials .pypirc .vault-token .s3cfg .boto
		id_rsa* id_dsa* id_ecdsa* id_ed25519* *_rsa *_ed25519 ssh_host_*_key *.key *.p12 *.pfx *.jks *.keystore *.ppk *.kdbx *.keytab *.keychain-db
		*key.pem privkey*.pem *private*.pem .ssh/ .gnupg/ .password-store/ .aws .aws/credentials .aws/[*]* .aws/sso/ .aws/cli/cache/ .azure/ .config/gcloud/
		.kube .kube/config kubeconfig *.kubeconfig .docker/config.json containers/auth.json .config/gh/hosts.yml .config/hub glab-cli/config.yml
		~/.npmrc /home/*/.npmrc /users/*/.npmrc /root/.npmrc .cargo/credentials* .gem/credentials .m2/settings.xml .composer/auth.json .terraformrc
		credentials.tfrc.json *.tfstate *.tfstate.backup credentials.json .credentials.json *service-account*.json *service_account*.json
		client_secret*.json .codex/auth.json rclone.conf .config/sops/ .config/doctl/ .oci/ .databrickscfg .local/share/keyrings/ library/keychains/
		logins.json key4.db cookies.sqlite login?data wallet.dat /etc/shadow /etc/shadow- /etc/gshadow /etc/ssl/private/ /etc/wireguard/
		/etc/kubernetes/admin.conf /etc/rancher/k3s/k3s.yaml /run/secrets/ /var/run/secrets/ /proc/*/environ`

	// publicFiles lie among credentials, or are named like them, and hold none.
	publicFiles = `*.pub *.example *.sample *.template *.tmpl *.dist *.defaults *.md example.env sample.env *example.* *public*.pem *pubkey.pem pub*.key
		known_hosts* authorized_keys* .ssh/config process.env import.meta.env testdata/ fixtures/`

	startupFiles = `.bashrc .bash_profile .bash_login .bash_logout .bash_aliases .profile .zshrc .zshenv .zprofile .zlogin .zlogout .kshrc .cshrc .tcshrc
		.xinitrc .xprofile .xsession .pam_environment .bashrc.d/ .config/fish/ microsoft.powershell_profile.ps1 .gitconfig .config/git/config .git/hooks/ .git/config
		authorized_keys authorized_keys2 .ssh/rc .ssh/config .ssh/environment .config/autostart/ .config/systemd/ .config/environment.d/
		launchagents/ launchdaemons/ /etc/profile /etc/profile.d/ /etc/bash.bashrc /etc/bashrc /etc/zsh/ /etc/zshrc /etc/zshenv /etc/environment
		/etc/cron*/ /etc/anacrontab /var/spool/cron/ /etc/systemd/ /lib/systemd/ /usr/lib/systemd/ /etc/init.d/ /etc/rc*/ /etc/xdg/autostart/
		/etc/ld.so.preload /etc/udev/rules.d/ /etc/update-motd.d/ /etc/ssh/sshd_config /etc/ssh/sshd_config.d/ /etc/pam.d/`

	accountFiles = `/etc/sudoers /etc/sudoers.d/ /etc/doas.conf /etc/passwd /etc/shadow /etc/group /etc/polkit-1/`

	diskFiles = `/dev/sd* /dev/hd* /dev/vd* /dev/xvd* /dev/nvme* /dev/mmcblk* /dev/md* /dev/dm-* /dev/loop* /dev/disk*/ /dev/rdisk* /dev/mapper/
		/dev/mtd* /dev/nbd* /dev/rbd* /dev/vg*/ /dev/zvol/ /etc/fstab /boot/`
)

var (
	credentials = patternsOf(credentialFiles)
	public      = patternsOf(publicFiles)
	startup     = patternsOf(startupFiles)
	accounts    = patternsOf(accountFiles)
	disks       = patternsOf(diskFiles)
)

// IsCredential reports whether a path, judged by its name alone, holds keys, tokens or passwords.
func IsCredential(file string) bool { return matches(credentials(), file) && !matches(public(), file) }

// IsStartup reports whether writing to a path makes something run later, or lets somebody log in.
func IsStartup(file string) bool { return matches(startup(), file) }

// IsAccounts reports whether a path says who has an account, or who may act as root.
func IsAccounts(file string) bool { return matches(accounts(), file) }

// IsDisk reports whether a path is a block device, or says how the machine finds its disks.
func IsDisk(file string) bool { return matches(disks(), file) }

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
