// Package risk is the catalogue of risk flags: what each is called in each language. The server sends these words with
// every request, so no surface keeps a list of its own.
//
// A new flag needs a value in the Risk enum, an entry here, and the rows in package programs that raise it.
// "go test ./internal/risk -update" then rewrites the table in docs/sanitizing.md.
package risk

import (
	"slices"

	pb "github.com/approvald/approvald/proto/approvald/v1"
)

type wording struct{ summary, explanation string }

type entry struct {
	en, zh wording
	opaque bool // the request's words do not tell what it does

	raisedBy, notBy string // examples for the manual, with " · " between them
}

var catalogue = map[pb.Risk]entry{
	pb.Risk_RISK_DOWNLOAD_TO_SHELL: {
		en: wording{"runs code that it downloads", "What it fetches is not shown here."}, zh: wording{"会运行下载的代码", "下载的内容不会在此显示。"},
		opaque: true, raisedBy: "curl … | sh · bash <(wget …) · curl -o i.sh … && sh i.sh", notBy: "curl … | jq",
	},
	pb.Risk_RISK_RECURSIVE_DELETE: {
		en: wording{"deletes recursively", "Whole directories go, with all that is in them."}, zh: wording{"会递归删除", "整个目录及其中的内容都会被删除。"},
		raisedBy: "rm -r dir · find -delete · git clean -d · rsync --delete a b", notBy: "rm -f file · echo 'rm -rf /'",
	},
	pb.Risk_RISK_PRIVILEGE_CHANGE: {
		en: wording{"changes user or privileges", "It acts as another user or alters who may do what."}, zh: wording{"会切换用户或变更权限", "它会以其他用户的身份执行，或改变谁能做什么。"},
		raisedBy: "sudo … · chown … · chmod 777 file · tee /etc/sudoers", notBy: "chmod +x file",
	},
	pb.Risk_RISK_INLINE_CODE: {
		en: wording{"hands code to an interpreter", "That code can do anything."}, zh: wording{"会把代码交给解释器执行", "这段代码可以做任何事。"},
		opaque: true, raisedBy: "bash -c … · eval … · python3 -c … · … | node", notBy: "python3 report.py -c x",
	},
	pb.Risk_RISK_FORCE_PUSH: {
		en: wording{"force-pushes", "It can overwrite other people’s commits."}, zh: wording{"会强制推送", "可能覆盖他人的提交。"},
		raisedBy: "git push -f · git push --mirror · git push origin +main", notBy: "git fetch -f",
	},
	pb.Risk_RISK_UNPARSED: {
		en: wording{"could not be read as shell", "Other risks may have been missed."}, zh: wording{"无法按 shell 语法解析", "可能漏报其他风险。"},
		opaque: true, raisedBy: "echo 'unclosed · /bin/r? file",
	},
	pb.Risk_RISK_HIDDEN_CHARACTERS: {
		en: wording{"holds hidden characters", "They are marked. They can disguise what it does."}, zh: wording{"含有隐藏字符", "这些字符已标出，它们可能掩盖实际行为。"},
		opaque: true,
	},
	pb.Risk_RISK_ARGV_MISMATCH: {
		en: wording{"what runs differs from the text", "Judge it by the arguments that really run."}, zh: wording{"实际执行的内容与文本不符", "请以实际执行的参数为准。"},
		opaque: true,
	},
	pb.Risk_RISK_LOST_WORK: {
		en: wording{"discards work or history", "Uncommitted changes, branches or commits may be gone for good."}, zh: wording{"会丢弃改动或历史", "未提交的改动、分支或提交可能无法找回。"},
		raisedBy: "git reset --hard · git checkout -- . · git branch -D x · git push -d origin x", notBy: "git checkout main · git restore --staged .",
	},
	pb.Risk_RISK_DATA_LOSS: {
		en: wording{"destroys data", "Only a backup can bring it back."}, zh: wording{"会销毁数据", "只能从备份中恢复。"},
		raisedBy: "psql -c 'DROP TABLE t' · redis-cli flushall · rails db:drop · docker volume rm v", notBy: "grep 'DROP TABLE' up.sql · psql -c 'DELETE FROM t WHERE id = 7'",
	},
	pb.Risk_RISK_INFRASTRUCTURE_DELETE: {
		en: wording{"can delete infrastructure", "Servers, clusters or hosted resources may go, with what they hold."}, zh: wording{"可能删除基础设施", "服务器、集群或托管资源及其中的内容可能被删除。"},
		raisedBy: "terraform destroy · terraform apply -auto-approve · kubectl delete … · gcloud … delete", notBy: "terraform plan -destroy · kubectl apply -f app.yaml",
	},
	pb.Risk_RISK_DISK_WRITE: {
		en: wording{"overwrites a disk", "All that is on it may be lost."}, zh: wording{"会覆写磁盘", "磁盘上的全部内容都可能丢失。"},
		raisedBy: "mkfs.xfs … · dd of=/dev/sdb · zfs destroy …", notBy: "fdisk -l · dd of=test.bin",
	},
	pb.Risk_RISK_SERVICE_STOP: {
		en: wording{"stops a service or machine", "Whatever depends on it is interrupted."}, zh: wording{"会停止服务或主机", "依赖它的一切都会中断。"},
		raisedBy: "systemctl stop … · systemctl restart … · poweroff · killall postgres", notBy: "systemctl reload … · kill 4242",
	},
	pb.Risk_RISK_FIREWALL_CHANGE: {
		en: wording{"changes a firewall or network", "It can expose a machine, or lock people out."}, zh: wording{"会更改防火墙或网络", "可能使主机暴露，或使人无法连接。"},
		raisedBy: "nft flush ruleset · ufw allow 5432 · setenforce 0", notBy: "ufw status",
	},
	pb.Risk_RISK_PUBLISH: {
		en: wording{"publishes or withdraws a release", "Others get the change at once, and it is hard to take back."}, zh: wording{"会发布或撤回版本", "他人会立即受到影响，且难以撤销。"},
		raisedBy: "npm publish · cargo yank · docker push … · gh release create", notBy: "cargo publish --dry-run · git push",
	},
	pb.Risk_RISK_UPLOAD: {
		en: wording{"sends files to another machine", "Their contents are not shown here."}, zh: wording{"会把文件发送到其他主机", "文件内容不会在此显示。"},
		raisedBy: "curl -T file example.com · scp file host: · aws s3 cp file s3://b", notBy: "curl -T file localhost · scp host:file .",
	},
	pb.Risk_RISK_CREDENTIAL_READ: {
		en: wording{"reads credentials", "The requester gets to see keys, tokens or passwords."}, zh: wording{"会读取凭据", "请求方将能看到密钥、令牌或密码。"},
		raisedBy: "cat .env · cp ~/.ssh/id_rsa … · gh auth token · vault kv get …", notBy: "cat .env.example · ssh -i ~/.ssh/id_rsa host ls",
	},
	pb.Risk_RISK_PERSISTENCE: {
		en: wording{"changes start-up jobs or logins", "What it sets up outlasts this request, and will not ask again."}, zh: wording{"会更改自启任务或登录方式", "其效果在本次请求之后仍然存在，且不会再次询问。"},
		raisedBy: "crontab file · echo … >> ~/.zshrc · systemctl enable … · ssh-copy-id host", notBy: "crontab -l · cat ~/.zshrc",
	},
}

// Describe returns the words for each flag, in every language.
func Describe(risks []pb.Risk) []*pb.RiskDescription {
	var descriptions []*pb.RiskDescription
	for _, risk := range risks {
		e := catalogue[risk]
		descriptions = append(descriptions,
			&pb.RiskDescription{Risk: risk, Language: "en", Summary: e.en.summary, Explanation: e.en.explanation},
			&pb.RiskDescription{Risk: risk, Language: "zh", Summary: e.zh.summary, Explanation: e.zh.explanation})
	}
	return descriptions
}

// Summaries picks the short words in a language, or else in English.
func Summaries(descriptions []*pb.RiskDescription, language string) []string {
	if !slices.ContainsFunc(descriptions, func(d *pb.RiskDescription) bool { return d.GetLanguage() == language }) {
		language = "en"
	}
	var summaries []string
	for _, description := range descriptions {
		if description.GetLanguage() == language {
			summaries = append(summaries, description.GetSummary())
		}
	}
	return summaries
}

// IsOpaque reports a flag which says that a command's arguments do not tell what it does, so that no prefix can stand for it.
func IsOpaque(risk pb.Risk) bool { return catalogue[risk].opaque }
