package rest

import (
	"cmp"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/approvald/approvald/internal/version"
)

type object = map[string]any

// openAPI3 restates the generated document as OpenAPI 3, so the two cannot drift apart.
func openAPI3(basePath string) ([]byte, error) {
	var source struct {
		Paths       map[string]map[string]object `json:"paths"`
		Definitions map[string]object            `json:"definitions"`
	}
	if err := json.Unmarshal(generatedDocument, &source); err != nil {
		return nil, err
	}
	for _, operations := range source.Paths {
		for _, operation := range operations {
			convertOperation(operation)
		}
	}
	for _, schema := range source.Definitions {
		convertSchema(schema)
	}
	return json.Marshal(object{
		"openapi":  "3.0.3",
		"info":     object{"title": "approvald", "version": version.String()},
		"servers":  []object{{"url": cmp.Or(basePath, "/")}},
		"security": []object{{"bearer": []string{}}},
		"paths":    source.Paths,
		"components": object{
			"schemas":         source.Definitions,
			"securitySchemes": object{"bearer": object{"type": "http", "scheme": "bearer"}},
		},
	}, json.Deterministic(true), jsontext.WithIndent("  "))
}

func convertOperation(operation object) {
	given, _ := operation["parameters"].([]any)
	parameters := []object{}
	for _, item := range given {
		parameter := item.(object)
		if parameter["in"] == "body" {
			operation["requestBody"] = object{"required": true, "content": jsonContent(parameter["schema"])}
			continue
		}
		schema := object{}
		for _, key := range []string{"type", "format", "enum", "items"} {
			if value := parameter[key]; value != nil {
				schema[key] = value
			}
			delete(parameter, key)
		}
		delete(parameter, "default")
		delete(parameter, "collectionFormat") // It is always "multi", which OpenAPI 3 assumes.
		parameter["schema"] = schema
		parameters = append(parameters, parameter)
	}
	operation["parameters"] = parameters
	for _, item := range operation["responses"].(object) {
		response := item.(object)
		response["content"] = jsonContent(response["schema"])
		delete(response, "schema")
	}
}

func jsonContent(schema any) object {
	convertSchema(schema)
	return object{"application/json": object{"schema": schema}}
}

func convertSchema(value any) {
	schema, ok := value.(object)
	if !ok {
		return
	}
	if ref, ok := schema["$ref"].(string); ok {
		// OpenAPI 3.0 allows nothing beside a reference.
		target := object{"$ref": strings.Replace(ref, "#/definitions/", "#/components/schemas/", 1)}
		delete(schema, "$ref")
		if schema["type"] == "object" {
			delete(schema, "type")
		}
		if len(schema) == 0 {
			schema["$ref"] = target["$ref"]
		} else {
			schema["allOf"] = []object{target}
		}
		return
	}
	// Generators make a field that has a default a required one.
	delete(schema, "default")
	properties, _ := schema["properties"].(object)
	// This is a google.protobuf.Struct, which generators would take for an object that must be empty.
	if schema["type"] == "object" && properties == nil && schema["additionalProperties"] == nil {
		schema["additionalProperties"] = true
	}
	for _, property := range properties {
		convertSchema(property)
	}
	convertSchema(schema["items"])
	convertSchema(schema["additionalProperties"])
}
