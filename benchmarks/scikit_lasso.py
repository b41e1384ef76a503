"""The paper's lasso on scikit-learn and liblinear: the reference for ours, in tests and in the benchmark."""

from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, OneHotEncoder


def scikit_lasso(columns, c=0.15, **solver):
    categories = [index for index, column in enumerate(columns) if column.type == "category"]
    encoder = make_column_transformer(
        (OneHotEncoder(min_frequency=10, handle_unknown="infrequent_if_exist"), categories),
        remainder=make_pipeline(SimpleImputer(strategy="median", keep_empty_features=True), MinMaxScaler()),
    )
    return make_pipeline(encoder, LogisticRegression(l1_ratio=1, solver="liblinear", C=c, random_state=0, **solver))
