package rest

import (
	"cmp"
	_ "embed"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/approvald/approvald/internal/version"
)

//go:embed openapi.swagger.json
var generatedDocument []byte

// openAPI completes the generated document with what the protos do not know.
func openAPI(basePath string) ([]byte, error) {
	var document map[string]any
	if err := json.Unmarshal(generatedDocument, &document); err != nil {
		return nil, err
	}
	// The generator also lists the services that have no route.
	delete(document, "tags")
	document["info"] = map[string]string{"title": "approvald", "version": version.String()}
	document["basePath"] = cmp.Or(basePath, "/")
	document["securityDefinitions"] = map[string]any{"bearer": map[string]string{
		"type": "apiKey", "in": "header", "name": "Authorization", "description": "The word Bearer, a space and a token.",
	}}
	document["security"] = []map[string][]string{{"bearer": {}}}
	return json.Marshal(document, json.Deterministic(true), jsontext.WithIndent("  "))
}
