package programs

import (
	"encoding/json"
	"regexp"
	"strings"

	pb "github.com/approvald/approvald/proto/approvald/v1"
)

// Agents and MCP servers name their tools and arguments freely, so these go by the usual words.
var (
	writingTool = regexp.MustCompile(`(?i)write|edit|patch|replace|append|insert|create|move|copy|save`)
	listingTool = regexp.MustCompile(`(?i)glob|list|^ls$|tree|info|delete`)
	sqlTool     = regexp.MustCompile(`(?i)sql|query|postgres|database|migration`)
	patchedFile = regexp.MustCompile(`(?m)^\*\*\* (?:(?:Add|Update) File|Move to): (.+)$`)
)

const (
	pathArguments  = "file_path filepath path paths absolute_path notebook_path target_file filename file destination"
	patchArguments = "patch patchtext input command"
	sqlArguments   = "sql query statement"
)

// ToolRisks returns the flags of a tool call that works in dir: for the files that it reads or writes, and for its SQL.
func ToolRisks(tool, argumentsJSON, dir string) []pb.Risk {
	var arguments map[string]any
	if json.Unmarshal([]byte(argumentsJSON), &arguments) != nil {
		return nil // only an object names its arguments
	}
	action := tool[strings.LastIndex(tool, "__")+1:] // without an MCP server's name
	writes := writingTool.MatchString(action) && arguments["command"] != "view"
	var risks []pb.Risk
	for key, value := range arguments {
		key = strings.ToLower(key)
		for _, text := range textsOf(value) {
			switch {
			case Listed(pathArguments, key) && writes:
				risks = append(risks, WriteRisks(dir, text)...)
			case Listed(pathArguments, key) && !listingTool.MatchString(action):
				risks = append(risks, ReadRisks(dir, text)...)
			case Listed(patchArguments, key) && writes:
				for _, match := range patchedFile.FindAllStringSubmatch(text, -1) {
					risks = append(risks, WriteRisks(dir, strings.TrimSpace(match[1]))...)
				}
			case Listed(sqlArguments, key) && sqlTool.MatchString(tool) && sqlDestroys(text):
				risks = append(risks, dataLoss)
			}
		}
	}
	return risks
}

// textsOf returns a string, or the strings in a list.
func textsOf(value any) []string {
	items, isList := value.([]any)
	if !isList {
		items = []any{value}
	}
	var texts []string
	for _, item := range items {
		if text, ok := item.(string); ok {
			texts = append(texts, text)
		}
	}
	return texts
}
