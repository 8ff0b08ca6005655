"""The local names that the standard vocabularies define."""

_NAMES = {
    "rdf": """
        Alt Bag CompoundLiteral HTML JSON List PlainLiteral Property PropositionForm Seq Statement
        XMLLiteral dirLangString direction first langString language nil object predicate
        propositionFormObject propositionFormPredicate propositionFormSubject reifies rest subject type
        value
    """,
    "rdfs": """
        Class Container ContainerMembershipProperty Datatype Literal Proposition Resource comment domain
        isDefinedBy label member range seeAlso subClassOf subPropertyOf
    """,
    "owl": """
        AllDifferent AllDisjointClasses AllDisjointProperties Annotation AnnotationProperty
        AsymmetricProperty Axiom Class DataRange DatatypeProperty DeprecatedClass DeprecatedProperty
        FunctionalProperty InverseFunctionalProperty IrreflexiveProperty NamedIndividual
        NegativePropertyAssertion Nothing ObjectProperty Ontology OntologyProperty ReflexiveProperty
        Restriction SymmetricProperty Thing TransitiveProperty allValuesFrom annotatedProperty
        annotatedSource annotatedTarget assertionProperty backwardCompatibleWith bottomDataProperty
        bottomObjectProperty cardinality complementOf datatypeComplementOf deprecated differentFrom
        disjointUnionOf disjointWith distinctMembers equivalentClass equivalentProperty hasKey hasSelf
        hasValue imports incompatibleWith intersectionOf inverseOf maxCardinality maxQualifiedCardinality
        members minCardinality minQualifiedCardinality onClass onDataRange onDatatype onProperties
        onProperty oneOf priorVersion propertyChainAxiom propertyDisjointWith qualifiedCardinality rational
        real sameAs someValuesFrom sourceIndividual targetIndividual targetValue topDataProperty
        topObjectProperty unionOf versionIRI versionInfo withRestrictions
    """,
    "xsd": """
        Assertions ENTITIES ENTITY ID IDREF IDREFS NCName NMTOKEN NMTOKENS NOTATION Name QName anyAtomicType
        anySimpleType anyType anyURI base64Binary boolean bounded byte cardinality date dateTime
        dateTimeStamp day dayTimeDuration decimal double duration enumeration explicitTimezone float
        fractionDigits gDay gMonth gMonthDay gYear gYearMonth hexBinary hour int integer language length
        long maxExclusive maxInclusive maxLength minExclusive minInclusive minLength minute month
        negativeInteger nonNegativeInteger nonPositiveInteger normalizedString numeric ordered pattern
        positiveInteger second short string time timezoneOffset token totalDigits unsignedByte unsignedInt
        unsignedLong unsignedShort whiteSpace year yearMonthDuration
    """,
    "skos": """
        Collection Concept ConceptScheme OrderedCollection altLabel broadMatch broader broaderTransitive
        changeNote closeMatch definition editorialNote exactMatch example hasTopConcept hiddenLabel
        historyNote inScheme mappingRelation member memberList narrowMatch narrower narrowerTransitive
        notation note prefLabel related relatedMatch scopeNote semanticRelation topConceptOf
    """,
}

STANDARD_TERMS = {prefix: names.split() for prefix, names in _NAMES.items()}
