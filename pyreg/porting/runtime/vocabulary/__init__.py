"""Small functions of R that scripts use, and that a person writing Python would not ask pyreg for."""

from pyreg.porting.runtime.vocabulary import (
    binding,
    classes,
    formats,
    lists,
    mathematics,
    pictures,
    recoding,
    shared,
    texts,
    variables,
    vectors,
)

FUNCTIONS = {
    name: getattr(module, name)
    for module in (binding, classes, formats, lists, mathematics, pictures, recoding, shared, texts, variables, vectors)
    for name in module.__all__
}
