//! GitHub for the command line: an issue as the bug report, and the result as a draft pull request.
//!
//! Invariant: there is no [`GitHubAccess`] without the user's consent to the network, and only a patch that the engine
//! has put in a report is ever pushed.

use redgreen_core::words::{brief, count, list};
use redgreen_core::{CheckName, Mask, Patch, PullRequest, Report, Stage, digest};
use redgreen_engine::{BugReport, Checkout, EngineError, GitUrl, Host, Job, Login};
use redgreen_github::{Asked, Draft, GitHub, GitHubError, Issue, Repository, Site};
use redgreen_report::{Record, markdown};

use crate::sharing::is_on_offer;

/// The user's GitHub, with their token if they have set one.
pub struct GitHubAccess {
    client: GitHub,
}

impl GitHubAccess {
    /// `need` says what cannot be done without the network.
    pub fn new(job: &Job, need: &str) -> Result<GitHubAccess, EngineError> {
        let settings = job.settings()?;
        if !settings.allow_network {
            return Err(EngineError::BadInput(format!("{need} without the network; add --allow-network")));
        }
        let site =
            Site::new(settings.github_api_url.as_deref().or(job.host.var("GITHUB_API_URL"))).map_err(engine_error)?;
        let token = job.host.var("GITHUB_TOKEN").map(str::trim).filter(|token| !token.is_empty());
        if token.is_some_and(|token| !token.bytes().all(|byte| byte.is_ascii_graphic())) {
            return Err(EngineError::BadInput("GITHUB_TOKEN has a space or an odd character; set it again".to_owned()));
        }
        let client = GitHub { site, token: token.map(str::to_owned), cancel: job.cancel.clone() };
        Ok(GitHubAccess { client })
    }

    /// The token goes to no other site.
    pub fn login_for(&self, url: &GitUrl) -> Option<Login> {
        self.login().filter(|login| url.to_string().starts_with(&login.site))
    }

    fn login(&self) -> Option<Login> {
        self.client.token.clone().map(|token| Login { site: self.client.site.web(), token })
    }

    /// `leaves_sandbox` says that the test will be pushed or applied, and so be run outside the sandbox.
    pub fn read_issue(
        &self,
        address: &str,
        leaves_sandbox: bool,
        job: &mut Job,
        warnings: &mut Vec<String>,
    ) -> Result<BugReport, EngineError> {
        let issue = self.client.site.issue(address).map_err(engine_error)?;
        let vouched = if leaves_sandbox { Some(self.asked(&issue, &job.host)?) } else { None };
        let read = self.client.read(&issue, vouched.as_ref(), BugReport::MAX_BYTES).map_err(engine_error)?;
        job.origin.issue = Some(issue.url);
        warnings.extend(read.warnings);
        BugReport::new(read.text.as_bytes())
    }

    /// A workflow gets here minutes after someone has asked for it, or days if it is run again.
    fn asked(&self, issue: &Issue, host: &Host) -> Result<Asked, EngineError> {
        if let Some(path) = host.var("GITHUB_EVENT_PATH") {
            let event = std::fs::read(path).and_then(|bytes| Ok(serde_json::from_slice(&bytes)?)).map_err(|error| {
                EngineError::BadInput(format!(
                    "cannot read GITHUB_EVENT_PATH ({error}); unset it outside GitHub Actions"
                ))
            })?;
            if let Some(asked) = self.client.asked_by_event(issue, &event) {
                return Ok(asked);
            }
        }
        match (host.var("GITHUB_REPOSITORY"), host.var("GITHUB_RUN_ID")) {
            (Some(repository), Some(run)) => self.client.asked_by_run(repository, run).map_err(engine_error),
            _ => Ok(Asked::Now),
        }
    }
}

/// Pushes a patch, and opens its draft pull request.
pub struct Publisher<'a> {
    github: &'a GitHub,
    checkout: Checkout,
    repository: Repository,
    /// The branch that the pull request is for.
    base: String,
}

impl<'a> Publisher<'a> {
    /// Checks all that does not depend on the patch, before the job is run.
    pub fn new(access: &'a GitHubAccess, job: &Job) -> Result<Publisher<'a>, EngineError> {
        let remedy =
            "a pull request needs a token; set GITHUB_TOKEN to one with `contents: write` and `pull-requests: write`";
        let login = access.login().ok_or_else(|| EngineError::BadInput(remedy.to_owned()))?;
        let site = &access.client.site;
        let checkout = Checkout::open(job, Some(&login), &|address| site.repository(address).is_ok())?;
        let repository = site.repository(checkout.repository()).map_err(engine_error)?;
        let Some(base) = checkout.base()? else {
            let remedy = if job.host.var("GITHUB_REF").is_some_and(|name| name.starts_with("refs/pull/")) {
                "a pull request's event checks out a merge commit, so give actions/checkout `ref: ${{ github.head_ref }}`"
            } else {
                "push it first"
            };
            let commit = &checkout.commit;
            return Err(EngineError::BadInput(format!(
                "the commit {commit:.10} is on no branch of {repository}; {remedy}"
            )));
        };
        Ok(Publisher { github: &access.client, checkout, repository, base })
    }

    pub fn publish(&self, job: &Job, report: &mut Report, mask: &Mask) -> Result<(), EngineError> {
        let patch = match &report.patch {
            Some(patch) if is_on_offer(report) => patch.clone(),
            _ => {
                report.warnings.push("No pull request was opened, as there is no patch to propose.".to_owned());
                return Ok(());
            }
        };
        if mask.is_given_away_by(&patch) {
            let why = "the patch holds the value of one of your secrets; take it out, and run again";
            return Err(EngineError::BadInput(why.to_owned()));
        }
        job.events.stage(Stage::Publish);
        self.check_untracked(&patch, report)?;
        let record = Record::new(report, &[], mask);
        let draft = self.draft(&record, &patch);
        let pull_request = match self.github.find(&draft).map_err(engine_error)? {
            Some(found) => found,
            None => self.push_and_open(&draft, &record.report().reason, &patch)?,
        };
        report.pull_request = Some(pull_request);
        Ok(())
    }

    fn push_and_open(&self, draft: &Draft, reason: &str, patch: &Patch) -> Result<PullRequest, EngineError> {
        let message = format!("{}\n\n{}\n", draft.title, markdown::unlinked(reason));
        self.checkout.push(&draft.branch, &message, patch)?;
        self.github.open(draft).map_err(|error| match error {
            GitHubError::Cancelled(_) => engine_error(error),
            _ => EngineError::Setup(format!("{error}. The branch {} is pushed, and will be used then", draft.branch)),
        })
    }

    /// The tests saw files that the branch will lack.
    fn check_untracked(&self, patch: &Patch, report: &mut Report) -> Result<(), EngineError> {
        let untracked = self.checkout.untracked();
        let mut needed: Vec<_> = report.targets.iter().map(|test| test.file()).collect();
        needed.extend(patch.paths().cloned());
        let missing: Vec<_> = untracked.iter().filter(|file| needed.iter().any(|it| it.as_str() == *file)).collect();
        if !missing.is_empty() {
            return Err(EngineError::BadInput(format!(
                "the proof needs {}, which git lacks; commit and push that first",
                list(missing)
            )));
        }
        if !untracked.is_empty() {
            let files = count(untracked.len(), "untracked file");
            report.warnings.push(format!("The tests ran beside {files} that the branch lacks."));
        }
        Ok(())
    }

    fn draft(&self, record: &Record, patch: &Patch) -> Draft {
        let base = self.base.clone();
        let report = record.report();
        let issue = report.origin.issue.as_ref();
        let number = issue.and_then(|url| url.rsplit('/').next());
        let subject = match (number, &report.targets[..]) {
            (Some(number), _) => format!("issue {number}"),
            (None, []) => "a reported bug".to_owned(),
            (None, [only]) => brief(only.short(), 60),
            (None, several) => count(several.len(), "failing test"),
        };
        // Only a patch of redgreen's own has a title that says what it does.
        let is_own = report.checks.iter().any(|check| check.name == CheckName::Minimal);
        let (kind, title) = match &report.title {
            Some(title) if is_own => ("fix", format!("Fix {subject}: {}", brief(title, 100))),
            Some(_) => ("fix", format!("Fix {subject}")),
            None => ("repro", format!("Add a failing test for {subject}")),
        };
        // Another run may find another patch, so a branch is named for the problem.
        let tests: Vec<&str> = report.targets.iter().map(|test| test.as_str()).collect();
        let problem = match issue {
            Some(url) => url.clone(),
            None if tests.is_empty() => patch.to_diff(),
            None => tests.join("\n"),
        };
        let name = number.map(|number| format!("issue-{number}-")).unwrap_or_default();
        let topic = format!("redgreen/{kind}-{name}{:.8}-", digest(format!("{base}\n{problem}")));
        let mut body = record.markdown();
        if let Some(url) = issue {
            body += &format!("\nReported in {url}\n");
        }
        let repository = self.repository.clone();
        let branch = format!("{topic}{:.7}", self.checkout.commit);
        Draft { repository, base, topic, branch, title: markdown::unlinked(&title), body }
    }
}

fn engine_error(error: GitHubError) -> EngineError {
    match error {
        GitHubError::BadInput(text) => EngineError::BadInput(text),
        GitHubError::Refused(text) | GitHubError::Unanswered(text) => EngineError::Setup(text),
        GitHubError::Cancelled(cancelled) => cancelled.into(),
    }
}
