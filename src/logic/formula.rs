index!(Formula);
index!(Tuple);
impl Formula {
    pub const TRUE: Formula = Formula(1);
}
impl Tuple {
    pub const EMPTY: Tuple = Tuple(0);
}
