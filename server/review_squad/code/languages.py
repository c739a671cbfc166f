"""What differs between the languages that are parsed. Any other is reviewed as hunks with context."""

import posixpath
import re
from dataclasses import dataclass


@dataclass(frozen=True)
class Language:
    grammar: str  # ast-grep's name
    suffixes: tuple[str, ...]  # of every file that may define or use this language's names
    # Matches a line that may define one of NAMES, in what POSIX and Perl patterns share. The parser has the last word.
    defines: str
    needs_import: bool = False  # a bare name from another file is always imported by name


_END = "([^A-Za-z0-9_]|$)"
_TYPED = r"[]A-Za-z0-9_>*&?][ *&:]+NAMES *(\(|<|=[^=]|\{|;|\[|$)"  # `Type name(`, `Type name =`
_SCRIPT = (
    rf"(function[ *]+|(class|interface|type|enum|namespace) +)NAMES{_END}|^(export +)?(const|let|var) +NAMES{_END}"
    r"|^[[:space:]]+([a-z]+ +)*NAMES(\??: | = |(<.*>)?\((.*\).*\{|.*\): .*)?[[:space:]]*$)|exports\.NAMES *="
)
_SCRIPTS = (".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts")
_C = (".c", ".h", ".cc", ".cpp", ".cxx", ".hh", ".hpp", ".hxx")
_C_DEFINES = rf"(define|struct|class|enum|union|using|\}}) +NAMES{_END}|^NAMES\(|{_TYPED}"
_CLASS_DEFINES = rf"(class|interface|enum|record|struct) +NAMES{_END}|{_TYPED}"

_PYTHON = Language("python", (".py", ".pyi"), rf"(def|class) +NAMES{_END}|^(    )?NAMES(: | = )", needs_import=True)
_GO = Language("go", (".go",), rf"^(func( +\([^)]*\))?|type|var|const) +NAMES{_END}|^[[:blank:]]NAMES( +[^ :]|$)")
_RUST = Language("rust", (".rs",), rf"(fn|struct|enum|trait|type|const|static|union|macro_rules!) +NAMES{_END}")
_RUBY = Language("ruby", (".rb", ".rake"), rf"(def +(self\.)?|class +|module +)NAMES{_END}|^ *NAMES += ")
_PHP = Language("php", (".php",), rf"(function|class|interface|trait|enum|const) +&?NAMES{_END}")
_BY_SUFFIX = {
    **{suffix: each for each in (_PYTHON, _GO, _RUST, _RUBY, _PHP) for suffix in each.suffixes},
    **dict.fromkeys(_SCRIPTS, Language("javascript", _SCRIPTS, _SCRIPT, needs_import=True)),
    **dict.fromkeys((".ts", ".mts", ".cts"), Language("typescript", _SCRIPTS, _SCRIPT, needs_import=True)),
    ".tsx": Language("tsx", _SCRIPTS, _SCRIPT, needs_import=True),
    **dict.fromkeys(_C, Language("cpp", _C, _C_DEFINES)),
    ".c": Language("c", _C, _C_DEFINES),
    ".java": Language("java", (".java",), _CLASS_DEFINES),
    ".cs": Language("csharp", (".cs",), _CLASS_DEFINES),
}
_TEST_PATH = re.compile(
    r"(^|/)(tests?|specs?|__tests__)/|(^|/)(test_[^/]*|tests?\.\w+)$|[._](test|spec)\.\w+$|[a-z]Tests?\.\w+$"
)


def language_of(path: str) -> Language | None:
    return _BY_SUFFIX.get(posixpath.splitext(path)[1].lower())


def is_test(path: str) -> bool:
    return bool(_TEST_PATH.search(path))


def _kinds(names: str) -> frozenset[str]:
    return frozenset(names.split())


# The grammars name their nodes alike, so one table of node kinds serves them all.
FUNCTIONS = _kinds("""function_definition function_declaration generator_function_declaration method_definition
    method_declaration constructor_declaration compact_constructor_declaration destructor_declaration function_item
    function_signature_item method_signature abstract_method_signature macro_definition method singleton_method
    preproc_function_def property_declaration operator_declaration""")
FUNCTION_VALUES = _kinds("arrow_function function_expression generator_function")
CONTAINERS = _kinds("""class_definition class_declaration abstract_class_declaration interface_declaration
    enum_declaration record_declaration struct_declaration trait_declaration namespace_declaration namespace_definition
    internal_module impl_item trait_item mod_item class_specifier struct_specifier class module singleton_class
    linkage_specification""")
BODIES = _kinds("""block statement_block class_body interface_body enum_body enum_body_declarations declaration_list
    field_declaration_list body_statement compound_statement statement_list constructor_body preproc_ifdef preproc_if
    preproc_else then else switch_body switch_block match_block enum_variant_list enum_member_declaration_list""")
BRANCHES = _kinds("if_statement elif_clause else_clause try_statement except_clause")
WRAPPERS = _kinds("decorated_definition export_statement template_declaration expression_statement")
# Other things with a name. A group, such as Go's `const (...)`, defines the names of its members.
NAMED = _kinds("""assignment assignment_expression variable_declarator public_field_definition field_definition
    type_alias_declaration property_signature const_spec var_spec type_spec type_alias struct_item enum_item union_item
    type_item const_item static_item preproc_def type_definition enum_specifier alias_declaration enum_constant
    enum_assignment enum_member_declaration init_declarator function_declarator pointer_declarator""")
GROUPS = _kinds("""lexical_declaration variable_declaration const_declaration var_declaration var_spec_list
    type_declaration field_declaration constant_declaration declaration const_element""")
LEADING = _kinds("comment line_comment block_comment decorator attribute_item")
IDENTIFIERS = _kinds("""identifier type_identifier field_identifier property_identifier constant name
    shorthand_property_identifier namespace_identifier""")
CONSTRUCTORS = _kinds("__init__ __new__ __post_init__ constructor initialize __construct")
