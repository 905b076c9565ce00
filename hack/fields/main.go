// Command fields rewrites the field reference at the end of a custom resource's page.
//
//	fields CRD.yaml PAGE.md
package main

import (
	"fmt"
	"log"
	"maps"
	"os"
	"slices"
	"strings"

	apiextensions "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"
)

const marker = "<!-- `make generate` writes the rest of this page from api/v1. -->\n"

func main() {
	if len(os.Args) != 3 {
		log.Fatal("usage: fields CRD.yaml PAGE.md")
	}
	if err := rewrite(os.Args[1], os.Args[2]); err != nil {
		log.Fatal(err)
	}
}

func rewrite(crdFile, pageFile string) error {
	manifest, err := os.ReadFile(crdFile)
	if err != nil {
		return err
	}
	var crd apiextensions.CustomResourceDefinition
	if err := yaml.Unmarshal(manifest, &crd); err != nil {
		return err
	}
	written, err := os.ReadFile(pageFile)
	if err != nil {
		return err
	}
	prose, _, _ := strings.Cut(string(written), marker)
	page := table{described: map[string]string{}}
	page.WriteString(prose + marker)
	for _, section := range []string{"spec", "status"} {
		if schema, has := crd.Spec.Versions[0].Schema.OpenAPIV3Schema.Properties[section]; has {
			fmt.Fprintf(&page, "\n## %s\n\n| Field | Type | Meaning |\n|---|---|---|\n", section)
			page.addFields("", schema)
		}
	}
	return os.WriteFile(pageFile, []byte(page.String()), 0o644)
}

type table struct {
	strings.Builder
	// described has the path at which each set of fields was first listed.
	described map[string]string
}

func (t *table) addFields(prefix string, object apiextensions.JSONSchemaProps) {
	for _, name := range slices.Sorted(maps.Keys(object.Properties)) {
		field, path := object.Properties[name], prefix+name
		meaning := describe(name, field)
		if slices.Contains(object.Required, name) && field.Default == nil {
			meaning += " Required."
		}
		item, kind := field, field.Type
		if field.Items != nil {
			item, kind = *field.Items.Schema, "list of "+field.Items.Schema.Type+"s"
		} else if field.XIntOrString {
			kind = "quantity"
		}
		if len(item.Enum) > 0 {
			var values []string
			for _, value := range item.Enum {
				values = append(values, "`"+strings.Trim(string(value.Raw), `"`)+"`")
			}
			meaning += " One of " + strings.Join(values, ", ") + "."
		}
		fields := strings.Join(slices.Sorted(maps.Keys(item.Properties)), " ")
		earlier := t.described[fields]
		if len(item.Properties) > 1 && earlier != "" {
			meaning += " Its fields are those of `" + earlier + "`."
		}
		fmt.Fprintf(t, "| `%s` | %s | %s |\n", path, kind, strings.ReplaceAll(meaning, "|", `\|`))
		if name != "conditions" && (len(item.Properties) == 1 || earlier == "") { // Conditions are Kubernetes' own type.
			t.described[fields] = path
			t.addFields(path+".", item)
		}
	}
}

func describe(name string, field apiextensions.JSONSchemaProps) string {
	meaning := strings.Join(strings.Fields(field.Description), " ")
	if rest, named := strings.CutPrefix(meaning, name+" "); named {
		meaning = strings.ToUpper(rest[:1]) + rest[1:]
	}
	if field.Default != nil && field.Type != "object" {
		meaning += " The default is `" + string(field.Default.Raw) + "`."
	}
	return meaning
}
