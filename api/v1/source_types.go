package v1

// IndexSource is a knowledge base to index, or an index built already.
//
// +kubebuilder:validation:XValidation:rule="has(self.kb) != has(self.index)",message="set exactly one of kb and index"
// +kubebuilder:validation:XValidation:rule="has(self.kb) || !(has(self.columns) || has(self.sheet) || has(self.wikidata) || has(self.links) || has(self.queryLog) || has(self.morphology))",message="columns, sheet, wikidata, links, queryLog and morphology are read with kb; for an index built already, pass them to linkfleet index build"
type IndexSource struct {
	// kb is a knowledge base: a file, or a folder of files.
	// +optional
	KB Location `json:"kb,omitempty"`

	// columns name the fields of columns, or JSON fields, that have other headings.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=64
	Columns []Column `json:"columns,omitempty"`

	// sheet is the one sheet of workbooks to read. The default is every visible one.
	// +optional
	// +kubebuilder:validation:MaxLength=128
	Sheet string `json:"sheet,omitempty"`

	// wikidata chooses what is taken from a Wikidata dump.
	// +optional
	Wikidata *WikidataFilter `json:"wikidata,omitempty"`

	// links are linked documents or Wikipedia dumps, whose link texts become
	// names and priors.
	// +optional
	Links Location `json:"links,omitempty"`

	// queryLog is a table of query, entity and count.
	// +optional
	QueryLog Location `json:"queryLog,omitempty"`

	// morphology is a table of prefixes and suffixes, added to those built in.
	// +optional
	Morphology Location `json:"morphology,omitempty"`

	// index is a folder made by `linkfleet index build`. It must not change
	// while it is served.
	// +optional
	Index Location `json:"index,omitempty"`

	// version is any text. Stores are not watched, so change it to have the
	// same location read again.
	// +optional
	// +kubebuilder:validation:MaxLength=128
	Version string `json:"version,omitempty"`
}

// Column says which field of an entity a column holds.
type Column struct {
	// field is id, label, aliases, description, lang, popularity, types, url,
	// sitelinks or ignore. A name may have a language, as in label_de.
	// +required
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:Pattern=`^[a-z]+(_[-a-zA-Z0-9]+)?$`
	Field string `json:"field"`

	// heading is the column's own.
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=256
	Heading string `json:"heading"`
}

// WikidataFilter chooses items and names. Disambiguation pages and categories are always left out.
type WikidataFilter struct {
	// languages are those whose names are kept. Empty means all.
	// +optional
	// +listType=set
	// +kubebuilder:validation:MaxItems=512
	// +kubebuilder:validation:items:MaxLength=20
	// +kubebuilder:validation:items:Pattern=`^[a-z]+(-[a-z0-9]+)*$`
	Languages []string `json:"languages,omitempty"`

	// classes keep only their instances, such as Q5, and those of their subclasses.
	// +optional
	// +listType=set
	// +kubebuilder:validation:MaxItems=256
	// +kubebuilder:validation:items:Pattern=`^Q[0-9]{1,12}$`
	Classes []string `json:"classes,omitempty"`

	// excludeClasses leave their instances out.
	// +optional
	// +listType=set
	// +kubebuilder:validation:MaxItems=256
	// +kubebuilder:validation:items:Pattern=`^Q[0-9]{1,12}$`
	ExcludeClasses []string `json:"excludeClasses,omitempty"`

	// minSitelinks is the fewest Wikipedias that must have an article on an item.
	// +optional
	// +kubebuilder:validation:Minimum=0
	MinSitelinks int32 `json:"minSitelinks,omitempty"`
}
