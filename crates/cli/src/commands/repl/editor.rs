//! The line editor: its keys, prompt and colours, and when Enter ends a cell.

use std::borrow::Cow;

use cellkeep_lifecycle::PadClient;
use reedline::{
    Color, ColumnarMenu, Emacs, FileBackedHistory, Highlighter, History, HistoryItem, KeyCode, KeyModifiers,
    MenuBuilder, Prompt, PromptEditMode, PromptHistorySearch, PromptHistorySearchStatus, Reedline, ReedlineEvent,
    ReedlineMenu, StyledText, ValidationResult, Validator, default_emacs_keybindings,
};

use super::completion::PadCompleter;
use super::history::KEPT_ENTRIES;
use crate::syntax::{Kind, Scanner, Token};
use crate::terminal;

pub(super) const PROMPT: &str = "> ";
pub(super) const CONTINUATION: &str = "| ";
const MENU: &str = "completions";

pub(super) fn new(client: PadClient, entries: Vec<String>) -> reedline::Result<Reedline> {
    let mut history = FileBackedHistory::new(KEPT_ENTRIES)?;
    for entry in entries {
        history.save(HistoryItem::from_command_line(entry))?;
    }
    let mut keys = default_emacs_keybindings();
    let complete = ReedlineEvent::UntilFound(vec![ReedlineEvent::Menu(MENU.to_owned()), ReedlineEvent::MenuNext]);
    keys.add_binding(KeyModifiers::NONE, KeyCode::Tab, complete);
    keys.add_binding(KeyModifiers::SHIFT, KeyCode::BackTab, ReedlineEvent::MenuPrevious);
    keys.add_binding(KeyModifiers::CONTROL, KeyCode::Char('s'), ReedlineEvent::Submit);
    let menu = ColumnarMenu::default().with_name(MENU).with_marker(PROMPT);
    Ok(Reedline::create()
        .with_history(Box::new(history))
        .with_edit_mode(Box::new(Emacs::new(keys)))
        .with_completer(Box::new(PadCompleter(client)))
        .with_menu(ReedlineMenu::EngineCompleter(Box::new(menu)))
        .with_quick_completions(true)
        .with_partial_completions(true)
        .with_validator(Box::new(TypeScript))
        .with_highlighter(Box::new(TypeScript))
        .with_ansi_colors(terminal::has_colour())
        .use_bracketed_paste(true))
}

struct TypeScript;

impl Validator for TypeScript {
    fn validate(&self, code: &str) -> ValidationResult {
        let mut scanner = Scanner::default();
        scanner.read(&format!("{code}\n"));
        if scanner.is_finished() { ValidationResult::Complete } else { ValidationResult::Incomplete }
    }
}

impl Highlighter for TypeScript {
    fn highlight(&self, code: &str, _cursor: usize) -> StyledText {
        let paint = |token: Token<'_>| {
            let colour = match token.kind {
                Kind::Comment => Color::DarkGray,
                Kind::Text => Color::Green,
                Kind::Number => Color::Yellow,
                Kind::Keyword => Color::Magenta,
                Kind::Space | Kind::Name | Kind::Punctuation => Color::Default,
            };
            (colour.normal(), token.text.to_owned())
        };
        StyledText { buffer: Scanner::default().scan(code).map(paint).collect() }
    }
}

pub(super) struct CellPrompt;

impl Prompt for CellPrompt {
    fn render_prompt_left(&self) -> Cow<'_, str> {
        "".into()
    }

    fn render_prompt_right(&self) -> Cow<'_, str> {
        "".into()
    }

    fn render_prompt_indicator(&self, _: PromptEditMode) -> Cow<'_, str> {
        PROMPT.into()
    }

    fn render_prompt_multiline_indicator(&self) -> Cow<'_, str> {
        CONTINUATION.into()
    }

    fn render_prompt_history_search_indicator(&self, search: PromptHistorySearch) -> Cow<'_, str> {
        let label = if matches!(search.status, PromptHistorySearchStatus::Failing) { "no match" } else { "search" };
        format!("({label}: {}) ", search.term).into()
    }
}
