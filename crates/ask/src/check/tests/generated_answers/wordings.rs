//! Plain ways to state each kind of fact, in each language that the check knows. A model wrote them.
//!
//! In a template, `ITEM` stands for an item's number, and `VALUE` for a state, a person or a count.

#[derive(Clone, Debug)]
pub struct Wording {
    pub merged: &'static str,
    pub closed: &'static str,
    pub open: &'static str,
    pub existence: &'static [&'static str],
    pub state: &'static [&'static str],
    pub done: &'static [&'static str],
    pub author: &'static [&'static str],
    pub assignee: &'static [&'static str],
    pub merged_count: &'static [&'static str],
    pub closed_issue_count: &'static [&'static str],
    pub comment_count: &'static [&'static str],
}

pub static WORDINGS: [Wording; 4] = [
    Wording {
        merged: "merged",
        closed: "closed",
        open: "open",
        existence: &["See #ITEM.", "See GH-ITEM.", "Look at acme/shop#ITEM."],
        state: &[
            "#ITEM (VALUE)",
            "**#ITEM** (*VALUE*)",
            "#ITEM Tidy the cart (VALUE)",
            "#ITEM is VALUE.",
            "| Item | State |\n|---|---|\n| #ITEM | VALUE |",
        ],
        done: &["## Done\n\n- #ITEM\n\n## Notes", "Completed: #ITEM"],
        author: &[
            "#ITEM by VALUE",
            "VALUE opened #ITEM.",
            "The author of #ITEM is VALUE.",
            "- #ITEM\n  - Author: VALUE",
            "| Item | Author |\n|---|---|\n| #ITEM | VALUE |",
        ],
        assignee: &["#ITEM is assigned to VALUE.", "#ITEM (assignee: @VALUE)"],
        merged_count: &[
            "VALUE pull requests were merged.",
            "We merged VALUE PRs.",
            "**Merged:** VALUE",
        ],
        closed_issue_count: &["In July VALUE issues were closed.", "Closed issues: VALUE"],
        comment_count: &["#ITEM has VALUE comments."],
    },
    Wording {
        merged: "fusionado",
        closed: "cerrado",
        open: "abierto",
        existence: &["Véase #ITEM.", "Véase la incidencia ITEM."],
        state: &["#ITEM (VALUE)", "#ITEM ya está VALUE."],
        done: &["## Hecho\n\n- #ITEM\n\n## Notas"],
        author: &["#ITEM, por VALUE.", "#ITEM fue creado por VALUE."],
        assignee: &["#ITEM está asignado a VALUE."],
        merged_count: &["Se fusionaron VALUE PRs.", "Hay VALUE solicitudes fusionadas."],
        closed_issue_count: &["Se cerraron VALUE incidencias."],
        comment_count: &["#ITEM tiene VALUE comentarios."],
    },
    Wording {
        merged: "マージ済み",
        closed: "クローズ済み",
        open: "オープン",
        existence: &["#ITEMをご覧ください。"],
        state: &["＃ITEM（VALUE）", "#ITEM はVALUEです。"],
        done: &["## 完了\n\n- #ITEM\n\n## メモ"],
        author: &["#ITEM は VALUE さんが作成しました。", "#ITEM の作成者は VALUE です。"],
        assignee: &["#ITEM の担当者は VALUE です。"],
        merged_count: &[
            "VALUE件のプルリクエストがマージされました。",
            "マージされたPRはVALUE件です。",
        ],
        closed_issue_count: &["クローズされたイシューはVALUE件です。"],
        comment_count: &["#ITEM にはVALUE件のコメントがあります。"],
    },
    Wording {
        merged: "已合并",
        closed: "已关闭",
        open: "未关闭",
        existence: &["参见#ITEM。"],
        state: &["#ITEM（VALUE）", "#ITEM 目前VALUE。"],
        done: &["## 已完成\n\n- #ITEM\n\n## 备注"],
        author: &["#ITEM 由 VALUE 提交。", "#ITEM 的作者是 VALUE。"],
        assignee: &["#ITEM 的负责人是 VALUE。"],
        merged_count: &["本月合并了VALUE个PR。"],
        closed_issue_count: &["7月共关闭VALUE个议题。"],
        comment_count: &["#ITEM 有VALUE条评论。"],
    },
];
