//! What a title says about its change, if it follows Conventional Commits or a bot's habits.

const COLONS: [char; 2] = [':', '：'];

/// The start of a title such as "feat(api, cli)!: drop the old route".
pub struct TitlePrefix<'a> {
    pub kind: &'a str,
    scope: &'a str,
    pub is_breaking: bool,
}

impl<'a> TitlePrefix<'a> {
    pub fn parse(title: &'a str) -> Option<Self> {
        let kind_end = title.find(['(', '!', ':', '：'])?;
        let (kind, after_kind) = title.split_at(kind_end);
        let kind = kind.trim();
        let says_breaking = kind.eq_ignore_ascii_case("breaking change");
        if kind.contains(' ') && !says_breaking {
            return None;
        }

        let (scope, after_scope) = match after_kind.strip_prefix('(') {
            Some(inside) => inside.split_once(')')?,
            None => ("", after_kind),
        };
        let after_scope = after_scope.trim_start();
        if !after_scope.trim_start_matches(['!', ' ']).starts_with(COLONS) {
            return None;
        }
        Some(Self { kind, scope, is_breaking: says_breaking || after_scope.starts_with('!') })
    }
}

pub fn is_dependency_update(title: &str) -> bool {
    let title = title.to_lowercase();
    if title.starts_with("bump") || title.starts_with("update dependenc") {
        return true;
    }
    let Some(prefix) = TitlePrefix::parse(&title) else { return false };
    prefix.kind == "deps" || prefix.scope.starts_with("deps")
}
