package chattext

import approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"

var riskPhrases = map[approvaldv1.Risk]Phrase{
	approvaldv1.Risk_RISK_DOWNLOAD_TO_SHELL: RiskDownload,
	approvaldv1.Risk_RISK_RECURSIVE_DELETE:  RiskDelete,
	approvaldv1.Risk_RISK_PRIVILEGE_CHANGE:  RiskPrivilege,
	approvaldv1.Risk_RISK_INLINE_CODE:       RiskInlineCode,
	approvaldv1.Risk_RISK_FORCE_PUSH:        RiskForcePush,
	approvaldv1.Risk_RISK_UNPARSED:          RiskUnparsed,
	approvaldv1.Risk_RISK_HIDDEN_CHARACTERS: RiskHidden,
	approvaldv1.Risk_RISK_ARGV_MISMATCH:     RiskMismatch,
}

// Risk returns the words for a risk flag.
func Risk(risk approvaldv1.Risk) Phrase { return riskPhrases[risk] }
